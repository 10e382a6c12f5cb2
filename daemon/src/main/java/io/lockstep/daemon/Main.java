package io.lockstep.daemon;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.daemon.cli.AcceptSourceCommand;
import io.lockstep.daemon.cli.AdoptTablesCommand;
import io.lockstep.daemon.cli.AltinityClientCommand;
import io.lockstep.daemon.cli.CheckCommand;
import io.lockstep.daemon.cli.CompletionCommand;
import io.lockstep.daemon.cli.ControlCommands;
import io.lockstep.daemon.cli.StatusCommand;
import io.lockstep.daemon.cli.TeardownCommand;
import io.lockstep.daemon.cli.WaitCommand;
import io.lockstep.daemon.init.InitCommand;
import io.lockstep.daemon.verify.RepairCommand;
import io.lockstep.daemon.verify.ResyncCommand;
import io.lockstep.daemon.verify.VerifyCommand;
import io.lockstep.model.Problem;
import io.lockstep.writer.client.StatementRejected;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The command line. Exit status 0 is success, 1 a finding, and 2 that the command could not be done. */
@Command(
        name = "lockstep",
        description = "Keeps ClickHouse equal to MySQL, MariaDB or PostgreSQL.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  lockstep init",
            "  lockstep run --config lockstep.yml",
            "  lockstep verify --help",
            "",
            "With no command, 'lockstep FILE' runs that file, and 'lockstep' runs from environment variables.",
            "Exit status: 0 success, 1 a finding, 2 it could not be done."
        },
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        versionProvider = Main.VersionProvider.class)
public final class Main {
    private static final List<Class<?>> COMMANDS = List.of(
            InitCommand.class,
            RunCommand.class,
            CheckCommand.class,
            StatusCommand.class,
            WaitCommand.class,
            ControlCommands.PauseCommand.class,
            ControlCommands.ResumeCommand.class,
            ControlCommands.RestartCommand.class,
            ControlCommands.ReloadCommand.class,
            ControlCommands.SkipDdlCommand.class,
            VerifyCommand.class,
            RepairCommand.class,
            ResyncCommand.class,
            AcceptSourceCommand.class,
            AdoptTablesCommand.class,
            TelemetryCommand.class,
            TeardownCommand.class,
            AltinityClientCommand.class,
            CompletionCommand.class);

    private Main() {}

    public static void main(String[] args) {
        if (withCommand(args)[0].equals("run")) {
            Logging.startInBackground();
        }
        System.exit(execute(
                args,
                new PrintWriter(new OutputStreamWriter(System.out, UTF_8), true),
                new PrintWriter(new OutputStreamWriter(System.err, UTF_8), true)));
    }

    /** Runs one command to its end, and returns its exit status. */
    public static int execute(String[] args, PrintWriter out, PrintWriter err) {
        String[] words = withCommand(args);
        int status = commandLine(words[0])
                .setOut(out)
                .setErr(err)
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((mistake, given) -> explain(mistake, err))
                .setExecutionExceptionHandler((failure, command, parsed) -> explain(failure, err))
                .execute(words);
        out.flush();
        err.flush();
        return status;
    }

    /** Altinity's connector is started with a file or with nothing, and its image adds a stray second argument. */
    private static String[] withCommand(String[] args) {
        if (args.length == 0) {
            return new String[] {"run"};
        }
        if (args[0].equals("help")) {
            return args.length == 1 ? new String[] {"--help"} : new String[] {args[1], "--help"};
        }
        if (AltinityClientCommand.beginsWith(args[0])) {
            return Stream.concat(Stream.of(AltinityClientCommand.NAME), Stream.of(args))
                    .toArray(String[]::new);
        }
        boolean file = !args[0].startsWith("-") && (args[0].contains(".") || args[0].contains("/"));
        return file ? new String[] {"run", "--config", args[0]} : args;
    }

    /** Reading a command's annotations takes time, so a known command reads only its own. */
    static CommandLine commandLine(String verb) {
        CommandLine line = new CommandLine(new Main());
        for (Class<?> command : COMMANDS) {
            if (verb.equals(command.getAnnotation(Command.class).name()) && command != CompletionCommand.class) {
                return line.addSubcommand(command);
            }
        }
        COMMANDS.forEach(line::addSubcommand);
        return line;
    }

    private static int explain(Exception failure, PrintWriter err) {
        if (failure instanceof ParameterException mistake) {
            err.println(mistake.getMessage());
            UnmatchedArgumentException.printSuggestions(mistake, err);
            err.println("See '" + mistake.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
        } else if (failure instanceof Problem || failure instanceof StatementRejected) {
            err.println(failure.getMessage());
        } else {
            failure.printStackTrace(err);
        }
        return 2;
    }

    static final class VersionProvider implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"lockstep " + Daemon.version()};
        }
    }
}
