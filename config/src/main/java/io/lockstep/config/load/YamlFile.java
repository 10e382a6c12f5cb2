package io.lockstep.config.load;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.dataformat.yaml.YAMLFactory;
import com.fasterxml.jackson.dataformat.yaml.YAMLParser;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Flattens YAML to dotted keys. A value keeps the text it was written with: {@code 007} is not 7. */
final class YamlFile {
    private static final int MAX_BYTES = 1 << 20;

    private final YAMLParser parser;
    private final int[] codePoints;
    private final ConfigProblems problems;
    private final List<ConfigEntry> entries = new ArrayList<>();

    private YamlFile(YAMLParser parser, String text, ConfigProblems problems) {
        this.parser = parser;
        this.codePoints = text.codePoints().toArray();
        this.problems = problems;
    }

    static List<ConfigEntry> read(Path file, ConfigProblems problems) {
        try {
            String text = decode(file);
            try (YAMLParser parser = new YAMLFactory().createParser(text)) {
                return new YamlFile(parser, text, problems).documents();
            }
        } catch (JacksonException e) {
            // The parser's own message quotes the line, which may hold a password.
            problems.error("line " + lineOf(e) + " is not valid YAML. Write `key: value` with a space after the colon,"
                    + " use no tabs or non-breaking spaces, close every quote, and put a value with punctuation in"
                    + " single quotes.");
        } catch (IOException e) {
            problems.error(whyUnreadable(e));
        }
        return List.of();
    }

    static String whyUnreadable(IOException e) {
        if (e instanceof NoSuchFileException) {
            return "the file does not exist.";
        }
        if (e instanceof AccessDeniedException) {
            return "this user may not read the file.";
        }
        return e instanceof CharacterCodingException
                ? "the file is not UTF-8. Save it in that encoding."
                : "the file cannot be read, or is not a text file of at most 1 MiB.";
    }

    /** Honours a byte order mark, as Windows editors write it. */
    static String decode(Path file) throws IOException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(MAX_BYTES + 1);
        }
        if (bytes.length > MAX_BYTES) {
            throw new IOException("too large");
        }
        StringWriter text = new StringWriter();
        try (Reader reader = new UnicodeReader(new ByteArrayInputStream(bytes))) {
            reader.transferTo(text);
        }
        return text.toString();
    }

    private static int lineOf(JacksonException e) {
        if (e.getCause() instanceof MarkedYAMLException marked && marked.getProblemMark() != null) {
            // An unclosed quote or a key without its colon is noticed on a later line.
            boolean begunEarlier = marked.getContextMark() != null
                    && String.valueOf(marked.getContext()).startsWith("while scanning");
            return (begunEarlier ? marked.getContextMark() : marked.getProblemMark()).getLine() + 1;
        }
        return e.getLocation() == null ? 1 : Math.max(1, e.getLocation().getLineNr());
    }

    private List<ConfigEntry> documents() throws IOException {
        for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
            if (token == JsonToken.START_OBJECT) {
                mapping("");
            } else if (token == JsonToken.START_ARRAY || !scalar().isEmpty()) {
                problems.error("line " + line() + ": expected lines of the form `key: value`.");
                parser.skipChildren();
            }
        }
        return entries;
    }

    private void mapping(String prefix) throws IOException {
        while (parser.nextToken() == JsonToken.FIELD_NAME) {
            String key = prefix + parser.currentName().strip();
            String origin = "line " + line();
            JsonToken token = parser.nextToken();
            if (token == JsonToken.START_OBJECT) {
                int before = entries.size();
                mapping(key + ".");
                if (key.endsWith("password") || key.endsWith("token")) {
                    entries.subList(before, entries.size()).clear();
                    refuse(new ConfigEntry(key, "", origin));
                }
            } else if (token == JsonToken.START_ARRAY) {
                list(new ConfigEntry(key, "", origin));
            } else {
                ConfigEntry entry = new ConfigEntry(key, scalar(), origin);
                if (parser.isCurrentAlias() || hasAnchorOrTag()) {
                    refuse(entry);
                }
                entries.add(entry);
            }
        }
    }

    /** YAML takes an unquoted {@code &word} or {@code !word} for an anchor or a tag, and drops it from the value. */
    private boolean hasAnchorOrTag() {
        int start = (int) parser.currentTokenLocation().getCharOffset();
        return start < codePoints.length && (codePoints[start] == '&' || codePoints[start] == '!');
    }

    private void list(ConfigEntry entry) throws IOException {
        StringJoiner items = new StringJoiner(entry.key().equals("ignore.ddl.regex") ? "||" : ",");
        for (JsonToken token = parser.nextToken();
                token != null && token != JsonToken.END_ARRAY;
                token = parser.nextToken()) {
            if (token.isStructStart() || parser.isCurrentAlias() || entry.key().endsWith("password")) {
                refuse(entry);
                parser.skipChildren();
            } else {
                items.add(scalar());
            }
        }
        entries.add(new ConfigEntry(entry.key(), items.toString(), entry.origin()));
    }

    private void refuse(ConfigEntry entry) {
        problems.error(entry.label() + " has a value that YAML does not read as text, for it begins with one of"
                + " * & ! [ {. Put it in single quotes.");
    }

    private String scalar() throws IOException {
        return parser.currentToken() == JsonToken.VALUE_NULL ? "" : parser.getText();
    }

    private int line() {
        return parser.currentTokenLocation().getLineNr();
    }
}
