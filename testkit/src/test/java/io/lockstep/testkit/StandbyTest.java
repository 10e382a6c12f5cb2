package io.lockstep.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.testkit.scenario.Flavor;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class StandbyTest {
    @ParameterizedTest
    @EnumSource
    void aStandbyTakesOverWithWhatItReceivedAndARestoreGoesBack(Flavor flavor) {
        String rows = "SELECT v FROM t ORDER BY v";
        try (SourceServer first = flavor.start();
                SourceServer second = first.startStandby()) {
            first.sql("CREATE TABLE t (v int); INSERT INTO t VALUES (1)");
            second.catchUpWith(first);
            assertThatThrownBy(() -> second.sql("DELETE FROM t")).hasMessageContaining("read-only");
            second.holdReplication();
            first.sql("INSERT INTO t VALUES (2)");
            first.kill();
            second.promote();
            second.sql("INSERT INTO t VALUES (3)");
            first.follow(second);
            second.sql("INSERT INTO t VALUES (4)");
            second.handOverTo(first);
            first.backUp("b");
            first.sql("INSERT INTO t VALUES (5)");
            first.restore("b");
            assertThat(first.sql(rows).lines()).containsExactly("1", "3", "4");
        }
    }
}
