package io.kerf.it.host;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.source.doctree.DocCommentTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ModifiersTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.DocTrees;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.lang.model.element.Modifier;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;

/** Every public type, method and constructor of kernel-api has a comment, but for overrides and what a record's header says. */
class ApiJavadocTest {
    private static final Path SOURCES = Path.of("../kernel-api/src/main/java/io");

    private final List<String> missing = new ArrayList<>();
    private int seen;

    @Test
    void nothingPublicLacksAComment() throws IOException {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
                Stream<Path> paths = Files.walk(SOURCES)) {
            JavacTask task = (JavacTask) compiler.getTask(
                    null,
                    files,
                    null,
                    null,
                    null,
                    files.getJavaFileObjectsFromPaths(
                            paths.filter(path -> path.toString().endsWith(".java"))
                                    .toList()));
            for (CompilationUnitTree unit : task.parse()) {
                unit.getTypeDecls()
                        .forEach(type -> visit(DocTrees.instance(task), new TreePath(new TreePath(unit), type), false));
            }
        }
        assertThat(seen).isGreaterThan(300);
        assertThat(String.join("\n", missing)).as("without Javadoc").isEmpty();
    }

    private void visit(DocTrees trees, TreePath path, boolean inInterface) {
        if (path.getLeaf() instanceof ClassTree type && isPublic(type.getModifiers(), inInterface)) {
            require(trees, path, type.getSimpleName());
            type.getMembers()
                    .forEach(member -> visit(trees, new TreePath(path, member), type.getKind() == Tree.Kind.INTERFACE));
        } else if (path.getLeaf() instanceof MethodTree method && isPublic(method.getModifiers(), inInterface)) {
            boolean overrides = method.getModifiers().getAnnotations().stream()
                    .anyMatch(mark -> mark.getAnnotationType().toString().equals("Override"));
            boolean ofRecord = method.getReturnType() == null
                    && path.getParentPath().getLeaf().getKind() == Tree.Kind.RECORD;
            if (!overrides && !ofRecord) {
                require(trees, path, method.getName());
            }
        }
    }

    private static boolean isPublic(ModifiersTree modifiers, boolean inInterface) {
        return modifiers.getFlags().contains(Modifier.PUBLIC)
                || (inInterface && !modifiers.getFlags().contains(Modifier.PRIVATE));
    }

    private void require(DocTrees trees, TreePath path, CharSequence name) {
        seen++;
        DocCommentTree comment = trees.getDocCommentTree(path);
        if (comment == null || comment.getFirstSentence().isEmpty()) {
            CompilationUnitTree unit = path.getCompilationUnit();
            long line =
                    unit.getLineMap().getLineNumber(trees.getSourcePositions().getStartPosition(unit, path.getLeaf()));
            missing.add(Path.of(unit.getSourceFile().getName()).getFileName() + ":" + line + " " + name);
        }
    }
}
