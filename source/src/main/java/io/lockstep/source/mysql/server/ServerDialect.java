package io.lockstep.source.mysql.server;

import io.lockstep.model.TableId;
import io.lockstep.source.mysql.connection.MySqlConnections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What MySQL and MariaDB must be asked in different ways: about GTIDs, commits, replication and foreign keys. */
public sealed interface ServerDialect permits MySqlDialect, MariaDbDialect {
    /** A replica that has just taken over may still be applying what the old source sent it. */
    String CATCH_UP_SECONDS = "5";

    static ServerDialect of(MySqlConnections server, ServerVariables variables) {
        return variables.isMariaDb() ? new MariaDbDialect(server, variables) : new MySqlDialect(server, variables);
    }

    /** The end of the log. Its GTIDs may leave out the very last transactions. */
    BinlogPosition end();

    /** Whether the server has all these transactions, if need be after {@link #CATCH_UP_SECONDS}. */
    boolean awaitExecuted(Gtids gtids);

    /** Those of these transactions that the server has. */
    Gtids executedOf(Gtids gtids);

    /** Where to read from for all other transactions than these. Empty if some of them are no longer in the log. */
    Optional<BinlogPosition> after(Gtids gtids);

    /**
     * Waits until readers see the transaction that starts at this place, and all earlier ones.
     *
     * @param gtids up to and including it, if it has one
     */
    void awaitCommitted(long place, @Nullable Gtids gtids);

    /** Waits until readers see all transactions that were in the log before this call. */
    void awaitLogged();

    /** The servers that this one replicates from. */
    List<ReplicationRole.Channel> channels();

    /** See {@link io.lockstep.source.common.PrimaryFinder#rank}. A promoted server outranks its predecessor. */
    long rank();

    /** See {@link io.lockstep.model.source.SourceIdentity#ids}. Asked only of a server that has a binlog. */
    Set<String> clusterIds();

    /** What MariaDB had applied as a replica, logged or not, when the variables were read. */
    default Gtids appliedFromOthers() {
        return Gtids.NONE;
    }

    /** Throws an outage if what the stream relies on has changed since the variables were read. */
    void requireUnchanged();

    /** The name, the delete rule and the update rule of a table's foreign keys, where the catalog hides them. */
    default List<List<String>> hiddenRules(TableId table, Set<String> names) {
        return List.of();
    }
}
