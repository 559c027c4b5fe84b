package io.kerf.it.host;

import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses KERF = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.kerf");

    private static void assertUsesOnly(String packages, String... others) {
        String[] allowed = Stream.concat(Stream.of(packages, "java..", "javax..", "org.jspecify.."), Stream.of(others))
                .toArray(String[]::new);
        classes()
                .that()
                .resideInAPackage(packages)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(allowed)
                .check(KERF);
    }

    @Test
    void theApiUsesOnlyTheJdk() {
        assertUsesOnly("io.kerf.api..");
    }

    @Test
    void theKernelKnowsNoPlugin() {
        assertUsesOnly(
                "io.kerf.engine..",
                "io.kerf.api..",
                "org.antlr.v4.runtime..",
                "org.pf4j..",
                "com.zaxxer.hikari..",
                "org.slf4j..",
                "org.snakeyaml.engine..");
    }

    @Test
    void aPluginUsesOnlyTheApi() {
        assertUsesOnly("io.kerf.plugin..", "io.kerf.api..", "io.micrometer..", "com.sun.net.httpserver");
        noClasses()
                .that()
                .resideOutsideOfPackage("io.kerf.plugin.metrics")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.micrometer..", "com.sun.net.httpserver")
                .check(KERF);
        slices().matching("io.kerf.plugin.(*)..")
                .should()
                .notDependOnEachOther()
                .check(KERF);
    }

    @Test
    void theCommandLineUsesOnlyWhatAnApplicationCan() {
        assertUsesOnly("io.kerf.cli..", "io.kerf.api..", "io.kerf.engine", "io.kerf.proxy", "picocli..", "org.jline..");
    }

    @Test
    void theProxyKnowsNoPlugin() {
        assertUsesOnly(
                "io.kerf.proxy..",
                "io.kerf.api..",
                "io.kerf.engine..",
                "io.netty..",
                "org.slf4j..",
                "org.postgresql..",
                "com.ongres..",
                "com.mysql..",
                "com.github.benmanes.caffeine..");
    }

    @Test
    void theProxyRunsWithoutMySqlsDriver() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.kerf.proxy.mysql.connectorj")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("com.mysql..", "io.kerf.proxy.mysql.connectorj")
                .check(KERF);
    }

    @Test
    void nothingStartsTheJdksTimerThreadWhichWouldOutliveClose() {
        noClasses()
                .should()
                .callMethodWhere(target(nameMatching("completeOnTimeout|orTimeout|delayedExecutor")))
                .check(KERF);
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("io.(**)").should().beFreeOfCycles().check(KERF);
    }
}
