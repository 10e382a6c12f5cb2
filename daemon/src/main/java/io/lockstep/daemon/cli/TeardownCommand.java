package io.lockstep.daemon.cli;

import static java.util.stream.Collectors.joining;

import io.lockstep.config.Settings;
import io.lockstep.config.SourceSettings;
import io.lockstep.engine.lifecycle.SourceCheck;
import io.lockstep.engine.lifecycle.Teardown;
import io.lockstep.engine.lifecycle.Teardown.Remains;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.source.Lease;
import io.lockstep.model.source.Source;
import io.lockstep.writer.client.StatementRejected;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "teardown",
        description = "Removes a stopped pipeline: drops its replication slot and publications, offers to remove its"
                + " state and trash in ClickHouse, and says what it left. The replica stays.",
        footer = {"  lockstep teardown -c lockstep.yml", "  lockstep teardown -c lockstep.yml --state --yes"})
public final class TeardownCommand extends ConfirmedCommand {
    private static final int MAX_NAMED = 10;

    @Option(
            names = "--state",
            description = "Also removes its state, trash, shadow tables and consistent views in ClickHouse, even if the"
                    + " source is gone. --yes alone leaves them.")
    private boolean state;

    @Override
    String question(Settings settings) {
        return "Drop what the pipeline '" + settings.name() + "' created on " + settings.source()
                + (state
                        ? ", and its state, trash and consistent views in ClickHouse at " + settings.clickHouse()
                                + "? A later run copies every table again."
                        : "? Without its slot, a later run copies every table again.");
    }

    @Override
    void run(Settings settings, Source source, PrintWriter out) {
        Teardown teardown = new Teardown(settings);
        try {
            dropOnSource(settings, source, out);
        } catch (Problem.Outage gone) {
            if (!state) {
                throw new Problem.Outage(gone.getMessage() + " If the source is gone for good, pass --state.", gone);
            }
            out.println(TextTable.plain("The source does not answer. " + gone.getMessage()));
            removeInClickHouse(teardown, teardown.find(), teardown::removeWithoutSource, out);
            // Lockstep creates nothing on MySQL.
            if (settings.source().kind() == SourceSettings.Kind.POSTGRES) {
                throw new Problem.Outage(
                        "Left any slot and publications on " + settings.source()
                                + ". If it comes back, run teardown again: a slot keeps WAL.",
                        gone);
            }
            return;
        }
        find(teardown, out).ifPresent(found -> removeInClickHouse(teardown, found, () -> teardown.remove(source), out));
    }

    private static void dropOnSource(Settings settings, Source source, PrintWriter out) {
        Lease lease = source.tryLock()
                .orElseThrow(() -> new Problem.Refusal(
                        "The pipeline '" + settings.name() + "' is running. Stop it and its standbys first."));
        try (lease) {
            List<String> dropped = source.teardown(SourceCheck.savedState(settings, source));
            dropped.forEach(object -> out.println(TextTable.plain("Dropped " + object)));
            if (dropped.isEmpty()) {
                out.println("Lockstep has nothing on " + settings.source() + " to drop.");
            }
        }
    }

    /** A slot can be dropped although ClickHouse is gone. */
    private Optional<Remains> find(Teardown teardown, PrintWriter out) {
        try {
            return Optional.of(teardown.find());
        } catch (Problem | StatementRejected unreadable) {
            if (state) {
                throw unreadable;
            }
            out.println(TextTable.plain("Left everything in ClickHouse. " + unreadable.getMessage()));
            return Optional.empty();
        }
    }

    private void removeInClickHouse(Teardown teardown, Remains found, Supplier<Remains> removal, PrintWriter out) {
        Settings settings = teardown.settings();
        List<String> removable = removable(teardown, found);
        String question = "ClickHouse at " + settings.clickHouse() + " also has:\n  " + String.join("\n  ", removable)
                + "\nRemove these? A later run then copies every table again.";
        if (!removable.isEmpty() && (state || (!confirmed() && Terminal.agrees(question, out)))) {
            removable(teardown, removal.get()).forEach(what -> out.println("Removed " + what));
            printLeft(settings, teardown.find(), out);
            return;
        }
        removable.forEach(what -> out.println("Left " + what));
        if (!removable.isEmpty()) {
            out.println("To remove " + (removable.size() == 1 ? "it" : "those") + ", pass --state.");
        }
        printLeft(settings, found, out);
    }

    private static List<String> removable(Teardown teardown, Remains remains) {
        List<String> parts = new ArrayList<>();
        if (remains.state()) {
            parts.add(
                    "the saved state of '" + TextTable.plain(teardown.settings().name()) + "'");
        }
        if (remains.views()) {
            parts.add("its consistent views");
        }
        if (!remains.trash().isEmpty()) {
            parts.add(tables(remains.trash(), "trashed table"));
        }
        if (!remains.shadows().isEmpty() && !teardown.keepsShadows()) {
            parts.add(tables(remains.shadows(), "shadow table"));
        }
        return parts;
    }

    private static void printLeft(Settings settings, Remains left, PrintWriter out) {
        if (!left.replica().isEmpty()) {
            out.println("Left " + tables(left.replica(), "replica table"));
        }
        if (!left.kept().isEmpty()) {
            out.println("Left, as their rows may exist nowhere else, " + tables(left.kept(), "trashed table"));
        }
        if (settings.history() != null) {
            out.println(TextTable.plain("Left the audit table "
                    + new TableId(
                            settings.history().database(), settings.history().table())));
        }
        String database = TextTable.plain(settings.clickHouse().stateDatabase());
        if (left.shared()) {
            out.println("Left the database " + database + " and its trash, which other pipelines use.");
        } else if (!left.state()) {
            out.println("No pipeline has state in the database " + database
                    + " now. Lockstep drops no database, so that and any named " + database + "_* stay.");
        }
    }

    private static String tables(List<TableId> tables, String noun) {
        return TextTable.plain(TextTable.count(tables.size(), noun) + ": "
                + tables.stream().limit(MAX_NAMED).map(TableId::toString).collect(joining(", "))
                + (tables.size() > MAX_NAMED ? " and " + (tables.size() - MAX_NAMED) + " more" : ""));
    }
}
