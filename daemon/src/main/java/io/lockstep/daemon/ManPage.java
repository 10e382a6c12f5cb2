package io.lockstep.daemon;

import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The commands' help as lockstep(1). Picocli's own generator writes AsciiDoc, which would take Ruby to convert. */
final class ManPage {
    private static final String END = """
            .SH ENVIRONMENT
            .TP
            .B JAVA_HOME
            A Java of 17 or newer. Without it, the java on the PATH is used.
            .TP
            .B JAVA_OPTS
            Further options for the JVM, such as \\-Xmx1g.
            .TP
            .B LOCKSTEP_*
            Keys that win over the file's: LOCKSTEP_DATABASE_HOSTNAME sets database.hostname.
            .SH FILES
            .TP
            .I /etc/lockstep/config.yml
            The service's configuration.
            .TP
            .I /etc/default/lockstep
            The service's environment.
            .SH SEE ALSO
            .I /usr/share/doc/lockstep/README.md
            """;

    private ManPage() {}

    static String of(CommandSpec root, String version) {
        return ".nr HY 0\n.TH LOCKSTEP 1 \"\" \"lockstep " + escape(version) + "\" \"User Commands\"\n.ad l\n"
                + ".SH NAME\nlockstep \\- " + text(root.usageMessage().description())
                + ".SH SYNOPSIS\n.B lockstep\n.I COMMAND\n.RI [ OPTION ]...\n"
                + ".SH DESCRIPTION\n"
                + Stream.of(root.usageMessage().footer())
                        .filter(line -> !line.isEmpty())
                        .map(line -> line.startsWith(" ") ? example(line) : ".PP\n" + text(line))
                        .collect(joining())
                + ".SH OPTIONS\nEvery command takes these.\n"
                + root.args().stream().map(ManPage::argument).collect(joining())
                + ".SH COMMANDS\n"
                + root.subcommands().values().stream()
                        .map(command -> command(command.getCommandSpec()))
                        .collect(joining())
                + END;
    }

    private static String command(CommandSpec command) {
        return ".SS " + escape(command.qualifiedName()) + "\n"
                + text(command.usageMessage().description())
                + command.args().stream()
                        .filter(argument -> !argument.hidden()
                                && !(argument instanceof OptionSpec option
                                        && (option.usageHelp() || option.versionHelp())))
                        .map(ManPage::argument)
                        .collect(joining())
                + ".PP\nExamples:\n"
                + Stream.of(command.usageMessage().footer())
                        .map(ManPage::example)
                        .collect(joining())
                + command.subcommands().values().stream()
                        .map(inner -> command(inner.getCommandSpec()))
                        .collect(joining());
    }

    private static String argument(ArgSpec argument) {
        String names = argument instanceof OptionSpec option
                ? "\\fB" + escape(String.join(", ", option.names())) + "\\fR "
                : "";
        String value = argument.arity().max() == 0 ? "" : "\\fI" + escape(argument.paramLabel()) + "\\fR";
        return ".TP\n" + (names + value).strip() + "\n" + text(argument.description());
    }

    private static String example(String line) {
        return ".EX\n" + text(line) + ".EE\n";
    }

    /** A line that begins with a dot would be a request. */
    private static String text(String... lines) {
        return Stream.of(lines).map(line -> "\\&" + escape(line) + "\n").collect(joining());
    }

    private static String escape(String text) {
        return text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq");
    }
}
