package io.lockstep.ddl;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class PasswordsTest {
    private static final List<String> FORMS = List.of(
            "CREATE TABLE t (id INT) CONNECTION='mysql://reader:%s@db:3306/app/t'",
            "ALTER TABLE t connection /* why */ = _utf8mb4'%s'",
            "CREATE TABLE t (id INT) CONNECTION \"%s\"",
            "CREATE USER u IDENTIFIED WITH caching_sha2_password BY '%s'",
            "CREATE SERVER s FOREIGN DATA WRAPPER mysql OPTIONS (USER 'u', PASSWORD '%s')",
            "CHANGE REPLICATION SOURCE TO SOURCE_PASSWORD = '%s'");

    @Test
    void noPartOfAnyPasswordIsLeft() {
        Random random = new Random(1);
        List<String> pieces = List.of("zq", "zq", "''", "\\'", "\"\"", "\\\\", "@", " ", "\n", ":", "/*");
        for (int round = 0; round < 2_000; round++) {
            String password = "zq"
                    + random.ints(random.nextInt(8), 0, pieces.size())
                            .mapToObj(pieces::get)
                            .collect(joining()) + "zq";
            String sql = FORMS.get(random.nextInt(FORMS.size())).formatted(password) + " COMMENT 'stays'";
            assertThat(Passwords.hide(sql)).as(sql).doesNotContain("zq").endsWith(" COMMENT 'stays'");
        }
    }

    @Test
    void oneInsideACommentGoesAndOtherTextStays() {
        assertThat(Passwords.hide("ALTER TABLE t COMMENT 'from mysql://u:zq@db/t, password \"zq\", pwd=zq'"))
                .doesNotContain("zq");
        String harmless = "CREATE TABLE users (password VARCHAR(20) DEFAULT '', connection INT)";
        assertThat(Passwords.hide(harmless)).isEqualTo(harmless);
    }
}
