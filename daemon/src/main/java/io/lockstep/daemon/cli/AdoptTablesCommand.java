package io.lockstep.daemon.cli;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Settings;
import io.lockstep.daemon.service.Sources;
import io.lockstep.engine.TableCheck;
import io.lockstep.model.TableId;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "adopt-tables",
        description =
                "Gives a stopped pipeline the replica tables that another one wrote. The next run makes them equal to its source.")
public final class AdoptTablesCommand implements Callable<Integer> {
    @Mixin
    private final ConfigOption config = new ConfigOption();

    @Option(
            names = {"-y", "--yes"},
            description = "Does not ask first.")
    private boolean confirmed;

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public Integer call() throws IOException {
        PrintWriter out = requireNonNull(spec).commandLine().getOut();
        Settings settings = config.origin().load().settings();
        Prompt.require(
                confirmed,
                "Take other pipelines' tables for '" + settings.name() + "'? Their rows are replaced by those of "
                        + settings.source() + ".",
                out);
        List<TableId> adopted = TableCheck.adopt(settings, Sources.of(settings));
        adopted.forEach(table -> out.println("Adopted " + Grid.plain(table.toString())));
        if (adopted.isEmpty()) {
            out.println("No other pipeline has a table of '" + settings.name() + "'.");
        }
        return 0;
    }
}
