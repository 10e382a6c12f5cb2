package io.lockstep.daemon.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.cfg.CoercionAction;
import com.fasterxml.jackson.databind.cfg.CoercionInputShape;
import com.fasterxml.jackson.databind.cfg.EnumFeature;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import com.fasterxml.jackson.databind.exc.ValueInstantiationException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import com.fasterxml.jackson.databind.type.LogicalType;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.Locale;

/** The API's JSON: records, with their components in snake case, constants in lower case and instants in ISO 8601. */
public final class Json {
    public static final ObjectMapper MAPPER = JsonMapper.builder()
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .withCoercionConfig(
                    LogicalType.Boolean, flags -> flags.setCoercion(CoercionInputShape.Integer, CoercionAction.Fail))
            .enable(EnumFeature.WRITE_ENUMS_TO_LOWERCASE)
            .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_ENUMS)
            .addModule(new SimpleModule().addSerializer(Instant.class, ToStringSerializer.instance))
            .build();

    private static final String ONE_OBJECT = "The body must be one JSON object.";

    private Json() {}

    public static String write(Object value) {
        try {
            return MAPPER.writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** An enum constant as the JSON has it. */
    public static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    public static void reply(Context request, Object value) {
        request.contentType("application/json").result(write(value).getBytes(UTF_8));
    }

    /** No body reads as an empty object. An unknown field is refused: a misspelt one must not pass for an absent one. */
    public static <T> T body(Context request, Class<T> type) {
        try {
            // From bytes, so that a byte order mark and UTF-16 are understood.
            JsonNode body = MAPPER.readTree(request.bodyAsBytes());
            if (!body.isObject() && !body.isMissingNode()) {
                throw new BadRequestResponse(ONE_OBJECT);
            }
            return MAPPER.treeToValue(body.isObject() ? body : MAPPER.createObjectNode(), type);
        } catch (JsonProcessingException e) {
            throw new BadRequestResponse(explain(e));
        } catch (IOException e) {
            throw new BadRequestResponse("The body is not text: " + e.getMessage());
        }
    }

    /** Why some JSON does not make the record that was asked for. */
    public static String explain(JsonProcessingException failure) {
        if (failure instanceof UnrecognizedPropertyException e) {
            return "The body has the unknown field '" + e.getPropertyName() + "'. Use " + e.getKnownPropertyIds() + ".";
        } else if (failure instanceof MismatchedInputException e) {
            return e.getPath().isEmpty()
                    ? ONE_OBJECT
                    : "The field '" + e.getPath().get(0).getFieldName() + "' has the wrong type.";
        } else if (failure instanceof ValueInstantiationException e && e.getCause() != null) {
            return String.valueOf(e.getCause().getMessage());
        }
        return "The body is not JSON: " + failure.getOriginalMessage();
    }
}
