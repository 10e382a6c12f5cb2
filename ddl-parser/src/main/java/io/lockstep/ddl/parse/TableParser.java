package io.lockstep.ddl.parse;

import io.lockstep.ddl.lex.Lexeme;
import io.lockstep.ddl.lex.Lexeme.TokenType;
import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.ddl.lex.Unparsable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Cuts the body of CREATE TABLE or ALTER TABLE into clauses. Columns and keys go to the grammar one by one, which keeps
 * its look-ahead short. Table options are read here: the grammar lacks many, and only a few matter.
 */
final class TableParser {
    private static final Set<String> QUERIES = Set.of("AS", "IGNORE", "REPLACE", "SELECT", "TABLE", "VALUES", "WITH");
    private static final Set<String> RENAMED_PARTS = Set.of("COLUMN", "INDEX", "KEY");
    private static final Set<String> IDLE_OPTIONS = Set.of("""
            ALGORITHM AUTOEXTEND_SIZE AUTO_INCREMENT AVG_ROW_LENGTH CHECKSUM COMMENT COMPRESSION CONNECTION DELAY_KEY_WRITE
            DISABLE ENABLE ENCRYPTION ENGINE_ATTRIBUTE INSERT_METHOD KEY_BLOCK_SIZE LOCK MAX_ROWS MIN_ROWS PACK_KEYS PASSWORD
            ROW_FORMAT SECONDARY_ENGINE SECONDARY_ENGINE_ATTRIBUTE START STATS_AUTO_RECALC STATS_PERSISTENT STATS_SAMPLE_PAGES
            STORAGE TABLESPACE TABLE_CHECKSUM WITH WITHOUT""".split("\\s+"));
    private static final Set<String> IDLE_WORDS = Set.of(",", "FORCE", "SECONDARY_LOAD", "SECONDARY_UNLOAD");

    /** These bound the work. MySQL allows 4096 columns and 64 indexes, and merges those of foreign keys. */
    private static final int MAX_CLAUSES = 10_000;

    private static final int MAX_INDEXES = 512;

    private final TokenCursor cursor;
    private final DdlSession session;
    private final List<Clause> clauses = new ArrayList<>();
    private int indexes;

    TableParser(TokenCursor cursor, DdlSession session) {
        this.cursor = cursor;
        this.session = session;
    }

    List<Clause> ofCreate() {
        if (cursor.peek().isGroup() && !isQuery(new TokenCursor(cursor.peek().inner()).peek())) {
            addAll(cursor.group());
        }
        while (!cursor.done()) {
            if (isQuery(cursor.peek())) {
                return List.of(new Clause.NeedsCatalog("its columns come from a query"));
            }
            cursor.require(PartitionParser.read(cursor, session, clauses) || option());
        }
        cursor.require(!Clause.all(clauses, Clause.DefineColumn.class).isEmpty());
        return clauses;
    }

    List<Clause> ofAlter() {
        while (!cursor.done()) {
            if (!PartitionParser.read(cursor, session, clauses) && !rename() && !wholeTable() && !option()) {
                definition();
            }
        }
        return clauses;
    }

    /** Of a table that is not replicated: only the clauses that reach other tables. */
    List<Clause> ofOutsider() {
        while (!cursor.done()) {
            if (cursor.take("WITH", "TABLE")) {
                clauses.add(new Clause.Exchange(cursor.table(session), false));
            } else if (!rename()) {
                cursor.next();
            }
        }
        return clauses;
    }

    private static boolean isQuery(Lexeme first) {
        return first.isGroup() || QUERIES.contains(first.keyword());
    }

    private void definition() {
        if ((cursor.at("ADD") && cursor.peek(1).isGroup())
                || (cursor.at("ADD", "COLUMN") && cursor.peek(2).isGroup())) {
            cursor.until(() -> cursor.peek().isGroup());
            addAll(cursor.group());
        } else {
            List<Lexeme> clause = cursor.until(() -> cursor.at(",") || atTrailingPartitioning());
            define(clause);
        }
    }

    private void define(List<Lexeme> clause) {
        List<Clause> read = KeyParser.read(clause, session);
        clauses.addAll(read);
        indexes += Clause.all(read, Clause.AddIndex.class).size();
        if (clauses.size() > MAX_CLAUSES || indexes > MAX_INDEXES) {
            throw new Unparsable("it has more columns or keys than MySQL allows");
        }
    }

    private boolean atTrailingPartitioning() {
        return cursor.at("PARTITION", "BY") || cursor.at("REMOVE", "PARTITIONING");
    }

    private void addAll(List<Lexeme> definitions) {
        for (List<Lexeme> definition : TokenCursor.split(definitions)) {
            List<Lexeme> clause = new ArrayList<>(definition);
            clause.add(0, Lexeme.of(TokenType.WORD, "ADD"));
            define(clause);
        }
    }

    private boolean rename() {
        if (RENAMED_PARTS.contains(cursor.peek(1).keyword()) || !cursor.take("RENAME")) {
            return false;
        }
        cursor.takeAny(Set.of("TO", "AS", "="));
        return clauses.add(new Clause.RenameTable(cursor.table(session)));
    }

    private boolean wholeTable() {
        if (cursor.take("CONVERT", "TO")) {
            Optional<CharsetSpec> charset = CharsetSpec.read(cursor);
            cursor.require(charset.isPresent());
            CharsetSpec collation = CharsetSpec.read(cursor).orElse(CharsetSpec.INHERITED);
            return clauses.add(new Clause.ConvertCharset(charset.orElseThrow().and(collation)));
        }
        if (cursor.take("DISCARD", "TABLESPACE")) {
            return clauses.add(new Clause.RemoveRows());
        }
        if (cursor.take("IMPORT", "TABLESPACE")) {
            return clauses.add(new Clause.ReplaceRows("IMPORT TABLESPACE"));
        }
        if (!cursor.take("ORDER", "BY")) {
            return false;
        }
        cursor.until(this::atTrailingPartitioning);
        return true;
    }

    private boolean option() {
        Optional<CharsetSpec> encoding = CharsetSpec.read(cursor);
        if (encoding.isPresent()) {
            clauses.add(new Clause.DefaultCharset(encoding.get()));
        } else if (cursor.take("ENGINE")) {
            clauses.add(new Clause.SetEngine(value()));
        } else if (cursor.take("UNION")) {
            value();
            clauses.add(new Clause.ReplaceRows("a new UNION"));
        } else if (cursor.takeAny(IDLE_OPTIONS)
                || cursor.take("DATA", "DIRECTORY")
                || cursor.take("INDEX", "DIRECTORY")) {
            value();
        } else {
            return cursor.takeAny(IDLE_WORDS);
        }
        return true;
    }

    private String value() {
        cursor.take("=");
        return cursor.next().text();
    }
}
