package io.lockstep.engine.backfill;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.model.Problem;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RowConditionTest {
    private static final List<String> PIECES = List.of(
            "(", ")", "[", "]", "'", "\"", "`", "\\", ";", "--", "-", " ", "\n", "/", "*", "#", "$$", ".", ",", "1",
            "e", "a", "select", "lower", "sleep", "=", "@", "::");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "id <= 4",
                "t.id % 2 = 0 AND NOT (a IS NULL OR b IN (1, -2.5e3, 0x1F))",
                "name LIKE 'it''s; -- \\_ (select'",
                "\"Order\" > `größe-2`",
                "at >= now() - INTERVAL '1' DAY",
                "CAST(n AS decimal(10, 2)) > .5",
                "n::numeric(4) <> tags[1]",
                "extract(year FROM at) = 2020",
                "position('a' IN name) > 0",
                "(a, b) >= (1, 2)"
            })
    void aPlainConditionPassesAsItIs(String where) {
        assertThat(RowCondition.check(where)).isEqualTo(where);
    }

    @Test
    void aCommentReachesNoServer() {
        assertThat(RowCondition.check("a = 1 -- ); DROP\nAND b = 2 --")).isEqualTo("a = 1   AND b = 2  ");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "-- a",
                "true; UPDATE t SET v = 0",
                "true) TO STDOUT",
                "true) OR (true",
                "(a",
                "(a]",
                "a, b",
                "1 /*! , 2 */",
                "1 # a",
                "1 // a",
                "1--1",
                "a = '\\'' OR ';'",
                "a = 'open",
                "a = $$'$$",
                "`;` = 1",
                "(@a := 1)",
                "a = {b:Int8}",
                "a = ‘b’",
                "1 INTO OUTFILE '/a'",
                "1 FOR UPDATE",
                "a IN (SELECT 1)",
                "a IN (TABLE t)",
                "a IN t",
                "1e0union all",
                "(0 AS is_deleted)",
                "sleep(9)",
                "nextval ('s') > 0",
                "get_lock('a', 1)",
                "\"pg_sleep\"(1)",
                "own.lower(a)",
                "(1).pg_terminate_backend",
                "U&\"f\" UESCAPE '!' (1)",
                "lower(a)(b)",
                "pg_sleep -- a\n(1)"
            })
    void anythingElseIsRefused(String where) {
        assertThatThrownBy(() -> RowCondition.check(where)).isInstanceOf(Problem.Refusal.class);
    }

    /** Reads what passed as each server would: with or without backslash escapes, and with or without backticks. */
    @Property(tries = 20_000, seed = "7")
    void whatPassesStaysInsideItsBracketsInEveryDialect(@ForAll long seed) {
        Random random = new Random(seed);
        String where = random.ints(1 + random.nextInt(7), 0, PIECES.size())
                .mapToObj(PIECES::get)
                .collect(Collectors.joining());
        String checked;
        try {
            checked = RowCondition.check(where);
        } catch (Problem.Refusal refused) {
            return;
        }
        assertThat(RowCondition.check(checked)).isEqualToIgnoringWhitespace(checked);
        for (String quoted : List.of("'[^']*'|\"[^\"]*\"", "(?s)'(\\\\.|[^'\\\\])*'|\"(\\\\.|[^\"\\\\])*\"|`[^`]*`")) {
            String code = checked.replaceAll(quoted, "q");
            assertThat(code).doesNotContainPattern("[;'\"#$@\\\\]|--|/\\*|//|sleep *\\(");
            int depth = 0;
            for (int i = 0; i < code.length() && depth >= 0; i++) {
                depth += code.charAt(i) == '(' ? 1 : code.charAt(i) == ')' ? -1 : 0;
            }
            assertThat(depth).as(where).isZero();
        }
    }
}
