package io.lockstep.store;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.lockstep.model.TableFault;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.plan.UnseenRows;
import io.lockstep.writer.table.ReplicaTable;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is saved of a replicated table.
 *
 * @param shadow while the table is rebuilt, where its rows go
 * @param fingerprint of the table that rows go to, as Lockstep last left it; null until it exists
 * @param readAhead whether it holds rows that were read from a source ahead of the saved position
 * @param backfills pending, in the order in which they run
 * @param rewrittenAt the version of its last change that its rows' versions do not show, such as DDL or a copy
 * @param overlap set while a keyless table that keeps rows has a pending backfill
 * @param rebuild set while it has a shadow table
 * @param health null while it is up to date
 * @param formerNames under which the trash and the audit table may hold its values
 */
public record TableState(
        @JsonProperty("shape") TableSchema schema,
        TableId replica,
        @Nullable TableId shadow,
        @JsonProperty("seen") ReplicaTable.@Nullable Fingerprint fingerprint,
        boolean readAhead,
        @JsonProperty("debts") List<BackfillRequest> backfills,
        @Nullable LastVerification verification,
        long rewrittenAt,
        @Nullable Overlap overlap,
        @Nullable Rebuild rebuild,
        @Nullable Health health,

        @JsonInclude(JsonInclude.Include.NON_EMPTY) @JsonSetter(nulls = Nulls.AS_EMPTY)
        List<FormerName> formerNames) {

    /**
     * A name that it has had, or that of a working table which an online schema change has made of it.
     *
     * @param until the version at which the source's name was given up; 0 if only the replica's was
     */
    public record FormerName(TableId source, TableId replica, long until) {}

    /**
     * How a table is behind the stream.
     *
     * @param fault why it is set aside, if it is
     * @param suspended whether its changes are being dropped
     * @param staleSince in epoch milliseconds, when it last had all that the source had
     * @param former set while its replica may not have followed an ALTER: the columns that it may still have
     * @param unseen set while its materialized views may have missed rows
     * @param idsMayRecur whether it has no key, and may hold rows of transactions whose ids the source gives out again
     */
    public record Health(
            @Nullable TableFault fault,
            boolean suspended,
            @Nullable Long staleSince,
            @Nullable TableSchema former,
            @Nullable UnseenRows unseen,
            @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean idsMayRecur) {}

    /**
     * What is known of the live table while its shadow table is filled.
     *
     * @param schema the source's, as the live table has it
     * @param names for each of those columns that still takes changes, its name in the source now
     * @param converted those whose old values the source has changed since
     * @param missed whether a change has reached the shadow table alone
     * @param copies the versions of the rows that backfills have written to the shadow table
     * @param incomplete whether it was owed a backfill too, and so may lack rows that only the copy brings
     */
    public record Rebuild(
            TableSchema schema,
            Map<String, String> names,
            List<String> converted,
            boolean missed,
            List<Long> copies,
            @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean incomplete) {}

    /**
     * What sets a keyless table's old rows apart.
     *
     * @param copy the version of a copy whose rows stand beside the old ones, or 0
     * @param unfilled the columns in which old rows may not have the source's values
     */
    public record Overlap(long copy, List<String> unfilled) {}

    /** The last verification's result. */
    public record LastVerification(long epochMillis, long rows, long differences, long undecided) {}
}
