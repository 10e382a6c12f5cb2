package io.lockstep.daemon.cli;

import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "check",
        description = "Tests both connections, grants and settings, and shows what would be replicated."
                + " Changes nothing. Exits 1 if something stands in the way.",
        footer = {"  lockstep check -c lockstep.yml", "  lockstep check -c lockstep.yml --show-ddl"})
public final class CheckCommand extends BaseCommand {

    @Option(names = "--show-ddl", description = "Also prints the statements that ClickHouse would be sent.")
    private boolean showDdl;

    @Override
    public Integer call() {
        return new Preflight(origin().load(), showDdl, out()).run() ? 0 : 1;
    }
}
