package io.lockstep.store;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.deser.DeserializationProblemHandler;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.ForeignKey;
import io.lockstep.model.Problem;
import io.lockstep.model.Shaping;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.table.Block;
import io.lockstep.writer.table.ReplicaTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The state's records as JSON. Their property names and the simple names of subtypes are part of the stored format. */
final class StateJson {
    private final ObjectMapper mapper = new ObjectMapper()
            .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
            .setVisibility(PropertyAccessor.IS_GETTER, JsonAutoDetect.Visibility.NONE);

    StateJson() {
        mapper.addHandler(new ActionAsBoolean());
        for (Class<?> sealed : List.of(ColumnType.class, BackfillRequest.Scope.class)) {
            mapper.addMixIn(sealed, Tagged.class).registerSubtypes(sealed.getPermittedSubclasses());
        }
        mapper.configOverride(Column.class).setIgnorals(JsonIgnoreProperties.Value.forIgnoredProperties("declaration"));
        mapper.addMixIn(TableSchema.class, Shaped.class);
        // What only a sharded table has.
        mapper.configOverride(Block.class).setInclude(JsonInclude.Value.construct(JsonInclude.Include.NON_EMPTY, null));
        mapper.configOverride(ReplicaTable.class)
                .setInclude(JsonInclude.Value.construct(JsonInclude.Include.NON_NULL, null));
    }

    String write(Object value) {
        try {
            return mapper.writeValueAsString(value);
        } catch (JsonProcessingException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    <T> T read(String key, String json, Class<T> type) {
        try {
            return requireNonNull(mapper.readValue(json, type));
        } catch (JsonProcessingException | NullPointerException damaged) {
            throw new Problem.Halt(
                    "The saved state's entry '" + key + "' is damaged. Restore the state table, or give the pipeline"
                            + " another name to copy everything again.",
                    damaged);
        }
    }

    /** Format 1 says only whether a foreign key changes its children. */
    private static final class ActionAsBoolean extends DeserializationProblemHandler {
        @Override
        public Object handleUnexpectedToken(
                DeserializationContext context, JavaType type, JsonToken token, JsonParser parser, String message) {
            if (!type.hasRawClass(ForeignKey.Action.class) || !token.isBoolean()) {
                return NOT_HANDLED;
            }
            return token == JsonToken.VALUE_TRUE ? ForeignKey.Action.UNKNOWN : ForeignKey.Action.NONE;
        }
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "is")
    private interface Tagged {}

    private interface Shaped {
        @SuppressWarnings("UnusedMethod") // Jackson reads its annotation.
        @JsonInclude(value = JsonInclude.Include.CUSTOM, valueFilter = NoShaping.class)
        Shaping shaping();
    }

    /** Jackson leaves out the values that this equals. */
    static final class NoShaping {
        @Override
        public boolean equals(@Nullable Object value) {
            return Shaping.NONE.equals(value);
        }

        @Override
        public int hashCode() {
            return Shaping.NONE.hashCode();
        }
    }
}
