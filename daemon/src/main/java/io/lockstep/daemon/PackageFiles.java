package io.lockstep.daemon;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPOutputStream;
import picocli.AutoComplete;
import picocli.CommandLine;

/** Run by the build. Writes the man page and the shell completion from the commands themselves. */
public final class PackageFiles {
    private PackageFiles() {}

    /** Takes the folder to write to, and the version. */
    public static void main(String[] args) throws IOException {
        Path share = Path.of(args[0]);
        CommandLine commands = Main.commandLine("");
        Path man = Files.createDirectories(share.resolve("man/man1"));
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(man.resolve("lockstep.1.gz")))) {
            out.write(ManPage.of(commands.getCommandSpec(), args[1]).getBytes(UTF_8));
        }
        Path completions = Files.createDirectories(share.resolve("bash-completion/completions"));
        Files.writeString(completions.resolve("lockstep"), AutoComplete.bash("lockstep", commands));
    }
}
