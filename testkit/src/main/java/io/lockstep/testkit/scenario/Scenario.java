package io.lockstep.testkit.scenario;

import io.lockstep.testkit.Await;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.TestServer;
import io.lockstep.testkit.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A SQL script for the source, with directives in {@code -- @name argument} lines. The source is its oracle. */
public record Scenario(String name, String script) {
    private static final Pattern DIRECTIVE = Pattern.compile("^-- @([\\w-]+) *(.*)$", Pattern.MULTILINE);
    private static final String ARROW = " => ";

    /** Every {@code .sql} file under the folder, named by its path from there. */
    public static List<Scenario> under(Path folder) {
        return Unchecked.get(() -> {
            try (Stream<Path> files = Files.walk(folder)) {
                return files.filter(file -> file.toString().endsWith(".sql"))
                        .sorted()
                        .map(file -> new Scenario(
                                folder.relativize(file).toString().replaceFirst("\\.sql$", ""),
                                Unchecked.get(() -> Files.readString(file))))
                        .toList();
            }
        });
    }

    /** The first folder in its name. */
    public SourceKind kind() {
        return SourceKind.valueOf(name.substring(0, name.indexOf('/')).toUpperCase(Locale.ROOT));
    }

    @Override
    public String toString() {
        return name;
    }

    /** Plays it on a rig that was just reset, and ends with a sync. A failure names the line and carries the log. */
    public void play(Rig rig) {
        Matcher directive = DIRECTIVE.matcher(script);
        int played = 0;
        try {
            while (directive.find()) {
                execute(rig, script.substring(played, directive.start()));
                played = directive.end();
                obey(rig, directive.group(1), directive.group(2));
            }
            execute(rig, script.substring(played));
            played = script.length();
            rig.sync();
        } catch (AssertionError | RuntimeException e) {
            long line = script.substring(0, played).lines().count();
            throw new AssertionError(
                    name + ", line " + line + ": " + e.getMessage() + "\nThe daemon's log:\n"
                            + rig.product().log(),
                    e);
        } finally {
            rig.product().kill();
        }
    }

    private static void execute(Rig rig, String sql) {
        if (!sql.isBlank()) {
            rig.source().sql(sql);
        }
    }

    private static void obey(Rig rig, String directive, String argument) {
        switch (directive) {
            case "start" -> rig.start();
            case "launch" -> rig.launch();
            case "sync" -> rig.sync();
            case "stop" -> rig.product().stop();
            case "kill" -> rig.product().kill();
            case "config" -> rig.configure(argument.split(": ", 2)[0], argument.split(": ", 2)[1]);
            case "skip" -> rig.skip(argument);
            case "sleep" -> Await.pause(Duration.ofMillis(Math.round(1000 * Double.parseDouble(argument))));
            case "clickhouse" -> rig.onReplica(argument);
            case "crash" -> server(rig, argument).restart();
            case "expect" ->
                rig.await(() -> expect(
                        argument, rig.replica().sql(subject(argument)).strip().replaceAll("\\s+", " "), ""));
            case "nowhere" -> rig.await(() -> rig.checkNowhere(argument));
            case "logged" ->
                rig.await(() -> {
                    if (!Pattern.compile(argument).matcher(rig.product().log()).find()) {
                        throw new AssertionError("the log has no match for " + argument);
                    }
                });
            case "run" -> {
                CommandResult outcome = rig.run(subject(argument).split(" +"));
                expect(argument, Integer.toString(outcome.status()), "\n" + outcome.out() + outcome.err());
            }
            default -> throw new IllegalArgumentException("unknown directive @" + directive);
        }
    }

    private static TestServer server(Rig rig, String name) {
        return switch (name) {
            case "source" -> rig.source();
            case "clickhouse" -> rig.replica();
            default -> throw new IllegalArgumentException("@crash takes source or clickhouse, not " + name);
        };
    }

    private static String subject(String expectation) {
        return expectation.substring(0, expectation.lastIndexOf(ARROW));
    }

    private static void expect(String expectation, String found, String detail) {
        if (!expectation.equals(subject(expectation) + ARROW + found)) {
            throw new AssertionError("wanted " + expectation + ", found " + found + detail);
        }
    }
}
