package io.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.lang.management.ManagementFactory;
import java.util.Set;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(Rigs.Shared.class)
class ReconnectTest {
    @ParameterizedTest
    @EnumSource
    void aNewRunNeedsNoJmxNameThatTheLastOneMayStillHold(Flavor flavor, Rigs rigs) throws Exception {
        Rig rig = rigs.fresh(flavor);
        rig.start();
        Set<ObjectName> before = debeziumNames();

        rigs.daemon().replicator().restart();
        rig.sync();

        assertThat(debeziumNames()).anyMatch(name -> !before.contains(name));
    }

    private static Set<ObjectName> debeziumNames() throws MalformedObjectNameException {
        return ManagementFactory.getPlatformMBeanServer().queryNames(new ObjectName("debezium.*:*"), null);
    }
}
