package io.lockstep.daemon.cli;

import io.lockstep.config.Settings;
import io.lockstep.engine.lifecycle.TableCheck;
import io.lockstep.model.TableId;
import io.lockstep.model.source.Source;
import java.io.PrintWriter;
import java.util.List;
import picocli.CommandLine.Command;

@Command(
        name = "adopt-tables",
        description = "Gives a stopped pipeline the replica tables that another one wrote. The next run makes them"
                + " equal to its source.",
        footer = "  lockstep adopt-tables -c lockstep.yml")
public final class AdoptTablesCommand extends ConfirmedCommand {
    @Override
    String question(Settings settings) {
        return "Take other pipelines' tables for '" + settings.name() + "'? Their rows are replaced by those of "
                + settings.source() + ".";
    }

    @Override
    void run(Settings settings, Source source, PrintWriter out) {
        List<TableId> adopted = TableCheck.adopt(settings, source);
        adopted.forEach(table -> out.println("Adopted " + TextTable.plain(table.toString())));
        if (adopted.isEmpty()) {
            out.println("No other pipeline has a table of '" + settings.name() + "'.");
        }
    }
}
