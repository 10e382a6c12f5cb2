package io.lockstep.daemon.verify;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.lockstep.daemon.http.Json;
import io.lockstep.engine.verify.RepairPlan;
import io.lockstep.engine.verify.Report;
import io.lockstep.model.Problem;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The files of {@code verify --report}. */
record ReportFolder(Path path) {
    /** Checks that the folder is writable before the comparison, which may take hours. */
    static ReportFolder prepare(Path path) {
        try {
            Files.delete(Files.createTempFile(Files.createDirectories(path), "report", null));
            return new ReportFolder(path);
        } catch (IOException failure) {
            throw unwritable(path, failure);
        }
    }

    /** Takes a plan's file, or a report's, which holds its plan. */
    static RepairPlan readPlan(Path file) {
        List<JsonNode> documents = new ArrayList<>();
        JsonFile.read(file, (object, line) -> documents.add(object));
        String advice = " Give the plan.json that 'lockstep verify --report' wrote.";
        if (documents.size() != 1) {
            throw new Problem.Refusal(file + " holds " + documents.size() + " objects, and a plan is one." + advice);
        }
        JsonNode document = documents.get(0);
        try {
            JsonNode plan = document.path("plan").isObject() ? document.get("plan") : document;
            return Json.MAPPER.treeToValue(plan, RepairPlan.class);
        } catch (JsonProcessingException failure) {
            throw new Problem.Refusal(file + " is no repair plan. " + Json.explain(failure) + advice, failure);
        }
    }

    /** Returns the folder. */
    Path write(Report report) {
        try {
            write("report.json", Json.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(report));
            write("plan.json", Json.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(report.plan()));
            write("report.md", ReportMarkdown.of(report).stripTrailing());
            return path;
        } catch (IOException failure) {
            throw unwritable(path, failure);
        }
    }

    private void write(String name, String text) throws IOException {
        Files.write(path.resolve(name), (text + "\n").getBytes(StandardCharsets.UTF_8));
    }

    private static Problem unwritable(Path path, IOException failure) {
        return new Problem.Refusal(
                "Cannot write a report to " + path + ": " + failure + ". Give --report a folder that you may write to.",
                failure);
    }
}
