package io.lockstep.daemon.verify;

import io.lockstep.daemon.cli.ApiClient;
import io.lockstep.daemon.cli.TextTable;
import io.lockstep.model.Problem;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "resync",
        description = "Copies tables again, online. Readers never see one empty or half-filled.",
        footer = {"  lockstep resync -c lockstep.yml -t shop.orders", "  lockstep resync -c lockstep.yml --all"})
public final class ResyncCommand extends TableCommand {
    @Option(names = "--where", paramLabel = "SQL", description = "Only these rows. Both sides must understand it.")
    private @Nullable String where;

    @Option(names = "--all", description = "Every table.")
    private boolean all;

    @Override
    protected int run(ApiClient client, PrintWriter out) {
        if (all != tables().isEmpty()) {
            throw new Problem.Refusal("Give either --table or --all.");
        }
        String copied = withBackend(client, backend -> {
            backend.resync(tables(), where);
            return all ? "every table" : String.join(", ", tables());
        });
        out.println(TextTable.plain("Copied " + (where == null ? "" : "those rows of ") + copied + " again."));
        return 0;
    }
}
