package io.lockstep.daemon.verify;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lockstep.daemon.cli.TextTable;
import io.lockstep.model.Problem;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.function.ObjIntConsumer;

/** Reads the objects of a JSON array or of JSON Lines, one at a time, with exact numbers, and NaN as Python writes it. */
final class JsonFile {
    private static final ObjectMapper MAPPER = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxStringLength(Integer.MAX_VALUE)
                            .build())
                    .build())
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    /** Jackson ends some messages with its own settings and its own idea of the place. */
    private static final String PARSER_ADVICE = "(: enable `| \\(not recognized| \\([^(]*\\[Source: ).*";

    private JsonFile() {}

    /** Gives each object with the line that it begins on. */
    static void read(Path file, ObjIntConsumer<ObjectNode> objects) {
        try (InputStream in = Files.newInputStream(file);
                JsonParser parser = MAPPER.createParser(in)) {
            read(file, parser, objects);
        } catch (NoSuchFileException absent) {
            throw new Problem.Refusal("There is no file " + file + ".", absent);
        } catch (IOException failure) {
            throw new Problem.Refusal("Cannot read " + file + ": " + failure.getMessage(), failure);
        }
    }

    static Problem error(Path file, int line, String text) {
        return new Problem.Refusal(TextTable.plain(file + ", line " + line + ": " + text));
    }

    private static void read(Path file, JsonParser parser, ObjIntConsumer<ObjectNode> objects) throws IOException {
        try {
            boolean inArray = parser.nextToken() == JsonToken.START_ARRAY;
            JsonToken token = inArray ? parser.nextToken() : parser.currentToken();
            for (; token == JsonToken.START_OBJECT; token = parser.nextToken()) {
                int line = parser.currentTokenLocation().getLineNr();
                objects.accept(MAPPER.readTree(parser), line);
            }
            if (token != null && (token != JsonToken.END_ARRAY || parser.nextToken() != null)) {
                throw error(
                        file,
                        parser.currentTokenLocation().getLineNr(),
                        "a file must be one array of objects, or hold one object on each line.");
            }
        } catch (JsonProcessingException malformed) {
            JsonLocation place = malformed.getLocation() == null ? parser.currentLocation() : malformed.getLocation();
            String cause = malformed.getOriginalMessage().replaceFirst(PARSER_ADVICE, "");
            throw error(file, place.getLineNr(), "this is not JSON in UTF-8 or UTF-16. " + cause + ".");
        }
    }
}
