package io.lockstep.daemon.init;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Config;
import io.lockstep.config.text.Secret;
import io.lockstep.daemon.cli.Preflight;
import io.lockstep.daemon.cli.Terminal;
import io.lockstep.model.Problem;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "init",
        description = {
            "Asks for the source and ClickHouse, checks both, and writes a configuration with no password in it."
                    + " Exits 1 if the check found something to fix.",
            "Each password comes from its file, from SOURCE_PASSWORD or CLICKHOUSE_PASSWORD, or from the terminal."
                    + " The configuration refers to the file or the variable."
        },
        footer = {"  lockstep init", "  lockstep init --source mysql://lockstep@db --clickhouse http://lockstep@ch"})
public final class InitCommand implements Callable<Integer> {
    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            description = "The file to write. The default is lockstep.yml.")
    private Path file = Path.of("lockstep.yml");

    @Option(
            names = "--source",
            paramLabel = "URL",
            description = ServerUrl.SOURCE_FORM
                    + ". MariaDB is given as MySQL is. With /DATABASE, only that one is replicated.")
    private @Nullable String source;

    @Option(names = "--clickhouse", paramLabel = "URL", description = ServerUrl.CLICKHOUSE_FORM + ".")
    private @Nullable String clickHouse;

    @Option(names = "--source-password-file", paramLabel = "FILE", description = "Holds the source's password.")
    private @Nullable Path sourcePassword;

    @Option(names = "--clickhouse-password-file", paramLabel = "FILE", description = "Holds ClickHouse's password.")
    private @Nullable Path clickHousePassword;

    @Option(
            names = "--set",
            paramLabel = "KEY=VALUE",
            description = "A further key, such as name=shop. May be repeated.")
    private List<String> further = new ArrayList<>();

    @Option(names = "--force", description = "Overwrites the file if it exists.")
    private boolean force;

    @Spec
    private @Nullable CommandSpec spec;

    private final ConfigDraft draft = new ConfigDraft(System.getenv());
    private final List<String> unsetVariables = new ArrayList<>();
    private final List<String> hints = new ArrayList<>();

    @Override
    public Integer call() {
        PrintWriter out = requireNonNull(spec).commandLine().getOut();
        requireWritable();
        ServerUrl from = ServerUrl.source(given(source, "--source", "Source, as " + ServerUrl.SOURCE_FORM, out));
        add(from, "database.password", "SOURCE_PASSWORD", sourcePassword, "the source");
        ServerUrl to = ServerUrl.clickHouse(
                given(clickHouse, "--clickhouse", "ClickHouse, as " + ServerUrl.CLICKHOUSE_FORM, out));
        add(to, "clickhouse.server.password", "CLICKHOUSE_PASSWORD", clickHousePassword, "ClickHouse");
        further.forEach(draft::set);
        String yaml = draft.yaml();
        boolean ready = check(draft.load(file), out);
        try {
            // In place, so that a file that is overwritten keeps its owner and mode.
            Files.writeString(file, yaml);
        } catch (IOException e) {
            throw new Problem.Refusal("Cannot write " + file + ": " + e + ". Name another file with --config.", e);
        }
        out.println("Wrote " + file + ".");
        if (!unsetVariables.isEmpty()) {
            out.println(
                    "It has no password. Export " + String.join(" and ", unsetVariables) + " for the next command.");
        }
        out.println((ready ? "Next: lockstep run" : "After the fix: lockstep check") + " --config " + file);
        return ready ? 0 : 1;
    }

    /** Before the first question. */
    private void requireWritable() {
        if (Files.exists(file) && !force) {
            throw new Problem.Refusal(file + " exists. Name another file with --config, or pass --force.");
        }
        Path target = Files.exists(file) ? file : file.toAbsolutePath().resolveSibling(".");
        if (Files.isDirectory(file) || !Files.isWritable(target)) {
            throw new Problem.Refusal(
                    "Cannot write " + file + ". With --config, name a file in a folder that this user may write to.");
        }
    }

    private static String given(@Nullable String url, String option, String question, PrintWriter out) {
        return Optional.ofNullable(url)
                .or(() -> Terminal.ask(question + ": ", out))
                .orElseThrow(() -> new Problem.Refusal("There was no answer. Pass " + option + " URL."));
    }

    private void add(ServerUrl url, String key, String variable, @Nullable Path passwordFile, String server) {
        url.keys().forEach(draft::put);
        if (passwordFile != null) {
            draft.referToFile(key, passwordFile);
            return;
        }
        Optional<Secret> exported = Optional.ofNullable(System.getenv(variable)).map(Secret::new);
        Optional<Secret> password = Optional.ofNullable(url.password())
                .or(() -> exported)
                .or(() -> Terminal.find()
                        .map(terminal -> terminal.readPassword("Password for %s: ", server))
                        .map(typed -> new Secret(new String(typed))))
                .filter(secret -> !secret.reveal().isEmpty());
        if (password.isEmpty()) {
            hints.add("No password was given for " + server + ". If it needs one, set " + variable + ".");
            return;
        }
        draft.referToVariable(key, variable, password.get());
        if (!password.equals(exported)) {
            unsetVariables.add(variable);
        }
    }

    private boolean check(Config config, PrintWriter out) {
        try {
            return new Preflight(config, false, out).run();
        } catch (Problem.Refusal unusable) {
            hints.add(file + " was not written. To add a line to it, pass --set KEY=VALUE.");
            throw new Problem.Refusal(unusable.getMessage() + "\n" + String.join("\n", hints), unusable);
        }
    }
}
