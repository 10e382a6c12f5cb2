package io.lockstep.ddl.parse;

import io.debezium.ddl.parser.mysql.legacy.MySqlParser;
import io.debezium.ddl.parser.mysql.legacy.MySqlParser.ColumnConstraintContext;
import io.debezium.ddl.parser.mysql.legacy.MySqlParser.ColumnDefinitionContext;
import io.lockstep.ddl.lex.Lexeme;
import io.lockstep.ddl.lex.SqlMode;
import io.lockstep.ddl.lex.Unparsable;
import io.lockstep.ddl.schema.MySqlColumn;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.antlr.v4.runtime.tree.ParseTree;
import org.antlr.v4.runtime.tree.TerminalNode;
import org.antlr.v4.runtime.tree.Trees;

/** Reads a column's type and attributes out of their parse tree, with MySQL's synonyms and implied attributes. */
final class ColumnParser {
    private static final Set<String> NATIONAL = Set.of("national", "nchar", "nvarchar");
    private static final int MAX_FLOAT_BITS = 24;

    private final ColumnDefinitionContext definition;
    private final Grammar grammar;
    private final DdlSession session;
    private final List<String> words;
    private final List<Long> sizes;

    ColumnParser(ColumnDefinitionContext definition, Grammar grammar, DdlSession session) {
        this.definition = definition;
        this.grammar = grammar;
        this.session = session;
        this.words = definition.dataType().children.stream()
                .filter(TerminalNode.class::isInstance)
                .map(word -> word.getText().toLowerCase(Locale.ROOT))
                .toList();
        this.sizes = texts(definition.dataType(), MySqlParser.RULE_decimalLiteral).stream()
                .map(this::size)
                .toList();
    }

    boolean primary() {
        return has(MySqlParser.PrimaryKeyColumnConstraintContext.class);
    }

    boolean unique() {
        return serial() || has(MySqlParser.UniqueKeyColumnConstraintContext.class);
    }

    ColumnDefinition draft(String name) {
        String type = dataType();
        boolean generated = has(MySqlParser.GeneratedColumnConstraintContext.class);
        boolean oldTimestamp = type.equals("timestamp") && !generated && !session.explicitDefaultsForTimestamp();
        boolean autoIncrement = words.contains("serial");
        boolean nullable = !autoIncrement && !oldTimestamp;
        boolean invisible = false;
        List<Lexeme> defaultValue = List.of();
        for (ColumnConstraintContext attribute : definition.columnConstraint()) {
            int first = attribute.getStart().getType();
            if (attribute instanceof MySqlParser.NullColumnConstraintContext nullness) {
                nullable = nullness.nullNotnull().NOT() == null;
            } else if (attribute instanceof MySqlParser.DefaultColumnConstraintContext value) {
                defaultValue = grammar.behind(value.defaultValue().getStart());
            } else if (first == MySqlParser.AUTO_INCREMENT || first == MySqlParser.SERIAL) {
                autoIncrement = true;
                nullable = false;
            } else if (first == MySqlParser.VISIBLE || first == MySqlParser.INVISIBLE) {
                invisible = first == MySqlParser.INVISIBLE;
            }
        }
        boolean unsigned = words.stream().anyMatch(Set.of("unsigned", "zerofill", "serial")::contains);
        MySqlColumn column = new MySqlColumn(
                name,
                type,
                unsigned,
                length(type),
                MySqlColumn.CLOCKS.contains(type) ? atMost(6, size(0, 0)) : atMost(30, size(1, 0)),
                null,
                texts(definition.dataType(), MySqlParser.RULE_collectionOption),
                nullable,
                generated,
                autoIncrement,
                invisible);
        return new ColumnDefinition(column, encoding(), words.indexOf("binary") > 0, size(0, 0), defaultValue);
    }

    private String dataType() {
        String first = words.get(0);
        return switch (first) {
            case "bool", "boolean", "int1" -> "tinyint";
            case "int2" -> "smallint";
            case "int3", "middleint" -> "mediumint";
            case "int4", "integer" -> "int";
            case "int8", "serial" -> "bigint";
            case "dec", "fixed", "numeric" -> "decimal";
            case "float", "float4" -> sizes.size() == 1 && sizes.get(0) > MAX_FLOAT_BITS ? "double" : "float";
            case "float8" -> "double";
            case "real" -> SqlMode.REAL_AS_FLOAT.in(session.sqlMode()) ? "float" : "double";
            case "long" -> words.contains("varbinary") ? "mediumblob" : "mediumtext";
            case "char", "character", "nchar", "national", "nvarchar" ->
                words.stream().anyMatch(word -> word.contains("var")) ? "varchar" : "char";
            case "geometrycollection" -> "geomcollection";
            default -> first;
        };
    }

    private int length(String type) {
        return switch (type) {
            case "char", "binary" -> atMost(255, size(0, 1));
            case "varchar", "varbinary" -> (int) Math.min(size(0, 1), Integer.MAX_VALUE);
            case "bit" -> atMost(64, size(0, 1));
            case "decimal" -> size(0, 0) == 0 ? 10 : atMost(65, size(0, 0));
            case "float", "double" -> sizes.size() == 2 ? atMost(255, size(0, 0)) : 0;
            case "vector" -> atMost(16_383, size(0, 2048));
            default -> 0;
        };
    }

    private static int atMost(int limit, long size) {
        if (size > limit) {
            throw new Unparsable("a type's size is " + size + ", where MySQL allows " + limit);
        }
        return (int) size;
    }

    private CharsetSpec encoding() {
        CharsetSpec encoding =
                NATIONAL.contains(words.get(0)) ? new CharsetSpec("utf8mb3", null) : CharsetSpec.INHERITED;
        for (String charset : texts(definition.dataType(), MySqlParser.RULE_charsetName)) {
            encoding = encoding.and(new CharsetSpec(charset, null));
        }
        for (String collation : texts(definition, MySqlParser.RULE_collationName)) {
            encoding = encoding.and(new CharsetSpec(null, collation));
        }
        return encoding;
    }

    private boolean serial() {
        return words.contains("serial") || has(MySqlParser.SerialDefaultColumnConstraintContext.class);
    }

    private boolean has(Class<? extends ColumnConstraintContext> attribute) {
        return definition.getRuleContext(attribute, 0) != null;
    }

    private long size(int index, long otherwise) {
        return index < sizes.size() ? sizes.get(index) : otherwise;
    }

    /** MySQL ignores a size's fraction. */
    private long size(String digits) {
        if (!digits.matches("0*\\d{1,10}(\\.\\d*)?")) {
            throw grammar.unparsable(definition.getStart().getTokenIndex());
        }
        return new BigDecimal(digits).longValue();
    }

    private static List<String> texts(ParseTree tree, int rule) {
        return Trees.findAllRuleNodes(tree, rule).stream()
                .map(ParseTree::getText)
                .toList();
    }
}
