package io.lockstep.daemon.rig;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.testkit.Await;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.Unchecked;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Headless Chromium, which can reach nothing but loopback. */
public final class Browser implements AutoCloseable {
    private final ChromeDriver driver;

    public Browser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(onPath("chromium"))
                .addArguments("--headless", "--disable-gpu", "--disable-dev-shm-usage", "--window-size=1280,1050")
                .addArguments("--disable-background-networking", "--disable-component-update", "--disable-quic")
                .addArguments("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE " + Ports.LOOPBACK);
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(onPath("chromedriver"))
                        .build(),
                options);
    }

    public void open(String url) {
        driver.get(url);
    }

    public WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    public List<WebElement> all(String selector) {
        return driver.findElements(By.cssSelector(selector));
    }

    public void awaitText(String selector, String... parts) {
        Await.untilAsserted(() -> assertThat(find(selector).getText()).contains(parts));
    }

    public void awaitMatch(String selector, String regex) {
        Await.untilAsserted(() -> assertThat(find(selector).getText()).containsPattern(regex));
    }

    public void awaitNone(String selector) {
        Await.untilAsserted(() -> assertThat(all(selector)).as(selector).isEmpty());
    }

    /** Waits until it is there, is enabled and is not covered. */
    public void click(String selector) {
        Await.untilAsserted(() -> {
            WebElement button = find(selector);
            assertThat(button.isEnabled()).as(selector + " is enabled").isTrue();
            button.click();
        });
    }

    public @Nullable Object script(String code, Object... arguments) {
        return driver.executeScript(code, arguments);
    }

    /** On a screen that is 360 pixels wide, which no window can be. */
    public void asPhone(Runnable work) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", 360, "height", 740, "deviceScaleFactor", 1, "mobile", true));
        try {
            work.run();
        } finally {
            driver.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
        }
    }

    /** Leaves a picture in {@code target}, for a person to look at. */
    public void photograph(String name) {
        Unchecked.run(() -> Files.write(Path.of("target", name + ".png"), driver.getScreenshotAs(OutputType.BYTES)));
    }

    @Override
    public void close() {
        driver.quit();
    }

    private static File onPath(String program) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(folder -> new File(folder, program))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(
                        () -> new AssertionError(program + " is needed: apt-get install chromium chromium-driver"));
    }
}
