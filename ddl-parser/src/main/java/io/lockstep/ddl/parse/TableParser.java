package io.lockstep.ddl.parse;

import io.lockstep.ddl.lex.Token;
import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.ddl.lex.Unparsable;
import io.lockstep.ddl.schema.MySqlIndex;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Parses what follows the table's name in CREATE TABLE and ALTER TABLE into clauses. */
final class TableParser {
    static final Set<String> DROP_BEHAVIOURS = Set.of("RESTRICT", "CASCADE");

    private static final Set<String> QUERIES = Set.of("AS", "IGNORE", "REPLACE", "SELECT", "TABLE", "VALUES", "WITH");
    private static final Set<String> ALTER_VERBS = Set.of("ADD", "MODIFY", "CHANGE", "ALTER", "DROP", "RENAME");
    private static final Set<String> RENAMED_PARTS = Set.of("COLUMN", "INDEX", "KEY");

    /** These take one value, and affect neither columns nor rows. */
    private static final Set<String> IGNORED_OPTIONS = Set.of("""
            ALGORITHM AUTOEXTEND_SIZE AUTO_INCREMENT AVG_ROW_LENGTH CHECKSUM COMMENT COMPRESSION CONNECTION DELAY_KEY_WRITE
            DISABLE ENABLE ENCRYPTION ENGINE_ATTRIBUTE INSERT_METHOD KEY_BLOCK_SIZE LOCK MAX_ROWS MIN_ROWS PACK_KEYS PASSWORD
            ROW_FORMAT SECONDARY_ENGINE SECONDARY_ENGINE_ATTRIBUTE START STATS_AUTO_RECALC STATS_PERSISTENT STATS_SAMPLE_PAGES
            STORAGE TABLESPACE TABLE_CHECKSUM UNION WITH WITHOUT""".split("\\s+"));

    private static final Set<String> IGNORED_WORDS = Set.of(",", "FORCE", "SECONDARY_LOAD", "SECONDARY_UNLOAD");

    /** These bound the work. MySQL allows 4096 columns and 64 indexes, and merges those of foreign keys. */
    private static final int MAX_CLAUSES = 10_000;

    private static final int MAX_INDEXES = 512;

    private final TokenCursor cursor;
    private final DdlSession session;
    private final List<Clause> clauses = new ArrayList<>();

    TableParser(TokenCursor cursor, DdlSession session) {
        this.cursor = cursor;
        this.session = session;
    }

    List<Clause> create() {
        if (cursor.peek().isGroup() && !isQuery(new TokenCursor(cursor.peek().inner()).peek())) {
            clauses.addAll(definitions(cursor));
        }
        while (!cursor.done()) {
            if (isQuery(cursor.peek())) {
                return List.of(new Clause.NeedsCatalog("its columns come from a query"));
            }
            cursor.require(PartitionParser.parse(cursor, session, clauses) || option());
        }
        cursor.require(!Clause.all(clauses, Clause.DefineColumn.class).isEmpty());
        return withinLimits();
    }

    List<Clause> alter() {
        while (!cursor.done()) {
            if (!PartitionParser.parse(cursor, session, clauses) && !renameTable() && !tableOperation() && !option()) {
                TokenCursor clause = new TokenCursor(cursor.until(() -> cursor.at(",") || atTrailingPartitioning()));
                clauses.addAll(alterColumnOrKey(clause));
                clause.require(clause.done());
            }
        }
        return withinLimits();
    }

    /** For a table that is not replicated: only the clauses that reach other tables. */
    List<Clause> alterUnreplicated() {
        while (!cursor.done()) {
            if (cursor.take("WITH", "TABLE")) {
                clauses.add(new Clause.Exchange(session.table(cursor), false));
            } else if (!renameTable() && !convertTable()) {
                cursor.next();
            }
        }
        return clauses;
    }

    private List<Clause> withinLimits() {
        if (clauses.size() > MAX_CLAUSES
                || Clause.all(clauses, Clause.AddIndex.class).size() > MAX_INDEXES) {
            throw new Unparsable("it has more columns or keys than MySQL allows");
        }
        return clauses;
    }

    private static boolean isQuery(Token first) {
        return first.isGroup() || QUERIES.contains(first.keyword());
    }

    private boolean atTrailingPartitioning() {
        return cursor.at("PARTITION", "BY") || cursor.at("REMOVE", "PARTITIONING");
    }

    private List<Clause> definitions(TokenCursor list) {
        return list.bracketedList(this::definition).stream()
                .flatMap(List::stream)
                .toList();
    }

    private List<Clause> definition(TokenCursor item) {
        if (session.takeOwn(item, "PERIOD", "FOR") || session.takeOwn(item, "PERIOD", "IF", "NOT", "EXISTS", "FOR")) {
            boolean system = item.at("SYSTEM_TIME");
            item.untilComma();
            return system ? List.of() : List.of(new Clause.NeedsCatalog("a period changes its columns and keys"));
        }
        return KeyParser.isNext(item) ? KeyParser.parse(item, session) : ColumnParser.parse(item, null, session);
    }

    private List<Clause> alterColumnOrKey(TokenCursor clause) {
        clause.require(clause.atAny(ALTER_VERBS));
        String verb = clause.next().keyword();
        if (session.takeOwn(clause, "SYSTEM", "VERSIONING")) {
            return List.of(new Clause.SetVersioning(verb.equals("ADD") ? "" : null));
        }
        if (verb.equals("DROP")
                && (session.takeOwn(clause, "PERIOD", "FOR")
                        || session.takeOwn(clause, "PERIOD", "IF", "EXISTS", "FOR"))) {
            clause.name();
            return List.of();
        }
        boolean key = KeyParser.isNext(clause);
        clause.require(!clause.take("COLUMN") || !clause.atAny(KeyParser.FIRST_WORDS));
        if (key && (verb.equals("ALTER") || (verb.equals("DROP") && clause.at("CHECK")))) {
            // Checks and the visibility of indexes are not tracked.
            clause.rest();
            return List.of();
        }
        boolean conditional = session.takeOwn(clause, "IF", "EXISTS") || session.takeOwn(clause, "IF", "NOT", "EXISTS");
        return Clause.conditional(
                conditional,
                switch (verb) {
                    case "ADD" -> clause.peek().isGroup() ? definitions(clause) : definition(clause);
                    case "MODIFY" -> ColumnParser.parse(clause, clause.peek().text(), session);
                    case "CHANGE" -> ColumnParser.parse(clause, clause.name(), session);
                    case "ALTER" -> List.of(alterColumn(clause, clause.name()));
                    case "DROP" -> List.of(key ? dropKey(clause) : dropColumn(clause));
                    default -> List.of(rename(clause));
                });
    }

    private Clause rename(TokenCursor clause) {
        boolean index = clause.takeAny(KeyParser.INDEX_OR_KEY);
        // Renaming an index that is not known does nothing anyway.
        session.takeOwn(clause, "IF", "EXISTS");
        String from = clause.name();
        clause.expect("TO");
        return index ? new Clause.RenameIndex(from, clause.name()) : new Clause.RenameColumn(from, clause.name());
    }

    private static Clause alterColumn(TokenCursor clause, String name) {
        if (clause.take("SET", "DEFAULT")) {
            ColumnParser.defaultValue(clause);
        } else if (!clause.take("DROP", "DEFAULT")) {
            boolean invisible = clause.take("SET", "INVISIBLE");
            clause.require(invisible || clause.take("SET", "VISIBLE"));
            return new Clause.SetVisibility(name, invisible);
        }
        return new Clause.ChangeDefault(name);
    }

    private static Clause dropColumn(TokenCursor clause) {
        Clause drop = new Clause.DropColumn(clause.name());
        clause.takeAny(DROP_BEHAVIOURS);
        return drop;
    }

    private Clause dropKey(TokenCursor clause) {
        if (clause.take("PRIMARY", "KEY")) {
            return new Clause.DropIndex(MySqlIndex.PRIMARY);
        }
        boolean index = clause.takeAny(KeyParser.INDEX_OR_KEY);
        boolean foreign = !index && clause.take("FOREIGN", "KEY");
        clause.require(index || foreign || clause.take("CONSTRAINT"));
        boolean conditional = session.takeOwn(clause, "IF", "EXISTS");
        String name = clause.name();
        Clause drop = index
                ? new Clause.DropIndex(name)
                : foreign ? new Clause.DropForeignKey(name) : new Clause.DropConstraint(name);
        return conditional ? new Clause.Conditional(drop) : drop;
    }

    /** {@code CONVERT PARTITION p TO TABLE t}, or {@code CONVERT TABLE t TO PARTITION p ...}. */
    private boolean convertTable() {
        if (session.takeOwn(cursor, "CONVERT", "PARTITION")) {
            clauses.add(new Clause.EmptyPartitions(List.of(cursor.name()), true));
            cursor.expect("TO", "TABLE");
        } else if (session.takeOwn(cursor, "CONVERT", "TABLE")) {
            clauses.add(new Clause.NeedsCatalog("a table became its partition"));
        } else {
            return false;
        }
        clauses.add(new Clause.ConvertTable(session.table(cursor)));
        cursor.rest();
        return true;
    }

    private boolean renameTable() {
        if (RENAMED_PARTS.contains(cursor.peek(1).keyword()) || !cursor.take("RENAME")) {
            return false;
        }
        cursor.takeAny(Set.of("TO", "AS", "="));
        return clauses.add(new Clause.RenameTable(session.table(cursor)));
    }

    private boolean tableOperation() {
        if (cursor.take("CONVERT", "TO")) {
            CharsetSpec charset = CharsetSpec.parse(cursor).orElseThrow(cursor::unparsable);
            CharsetSpec collation = CharsetSpec.parse(cursor).orElse(CharsetSpec.INHERITED);
            clauses.add(new Clause.ConvertCharset(charset.and(collation)));
        } else if (cursor.take("DISCARD", "TABLESPACE")) {
            clauses.add(new Clause.RemoveRows());
        } else if (cursor.take("IMPORT", "TABLESPACE")) {
            clauses.add(new Clause.ReplaceRows("IMPORT TABLESPACE"));
        } else if (cursor.take("ORDER", "BY")) {
            cursor.until(this::atTrailingPartitioning);
        } else {
            return convertTable();
        }
        return true;
    }

    private boolean option() {
        Optional<CharsetSpec> charset = CharsetSpec.parse(cursor);
        if (charset.isPresent()) {
            clauses.add(new Clause.DefaultCharset(charset.get()));
        } else if (cursor.take("ENGINE")) {
            clauses.add(new Clause.SetEngine(cursor.optionValue()));
        } else if (session.takeOwn(cursor, "WITH", "SYSTEM", "VERSIONING")) {
            clauses.add(new Clause.SetVersioning(""));
        } else if (session.takeOwn(cursor, "SEQUENCE")) {
            clauses.add(new Clause.NeedsCatalog("it may be a sequence: " + cursor.optionValue()));
        } else if (session.mariaDb()
                && (cursor.peek(1).is("=") || cursor.atAny(Set.of("PAGE_CHECKSUM", "TRANSACTIONAL")))) {
            // An engine may define any option.
            cursor.name();
            cursor.optionValue();
        } else if (cursor.takeAny(IGNORED_OPTIONS)
                || cursor.take("DATA", "DIRECTORY")
                || cursor.take("INDEX", "DIRECTORY")) {
            cursor.optionValue();
        } else {
            return cursor.takeAny(IGNORED_WORDS);
        }
        return true;
    }
}
