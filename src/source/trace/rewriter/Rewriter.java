package sonde.Java.rewriter;

import java.util.HashMap;
import java.util.Map;
import org.objectweb.asm.AnnotationVisitor;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodTooLargeException;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Rewrites the chosen methods of one class. It loads no class of the program's. The natives are in rewriter.c. */
final class Rewriter {
    /** What the first pass learns of a chosen method. */
    static final class Choice {
        int name;
        boolean isCounted, isTraced;
        int stack, locals, firstLine;
    }

    /** The flags of choose, above the number of the method's name. */
    private static final int COUNTED = 1 << 30, TRACED = 1 << 29;

    /** ASM refuses a class that is newer than itself, but the version means nothing to this rewriting. */
    private static final int VERSION_FOR_ASM = 61, MAJOR_VERSION_AT = 7;

    private static final String FINALIZE = "finalize()V";

    private Rewriter() {}

    /** 0 to leave the method alone. */
    private static native int choose(String owner, String name, String descriptor, boolean hasCode);

    private static native void refuse(String owner, String nameOrNull, String why);

    private static native void noteIntrinsic(String owner, String name);

    /** Gives null to leave the class as it is. It may change the array. */
    static byte[] rewrite(String owner, byte[] bytes, String parameters, boolean mayChoose) {
        byte version = bytes[MAJOR_VERSION_AT];
        bytes[MAJOR_VERSION_AT] = (byte) Math.min(version & 0xff, VERSION_FOR_ASM);
        try {
            ClassReader reader = new ClassReader(bytes);
            Map<String, Choice> choices = mayChoose ? chooseMethods(reader) : new HashMap<String, Choice>();
            byte[] rewritten = rewriteWhatFits(reader, choices, new Parameters(parameters));
            if (rewritten != null) rewritten[MAJOR_VERSION_AT] = version;
            return rewritten;
        } catch (RuntimeException e) {
            refuse(owner, null, e.toString());
            return null;
        }
    }

    private static Map<String, Choice> chooseMethods(ClassReader reader) {
        final Map<String, Choice> choices = new HashMap<>();
        final String owner = reader.getClassName();
        reader.accept(new ClassVisitor(Opcodes.ASM9) {
            private boolean isSecurityManager;

            @Override
            public void visitEnd() {
                Choice finalizer = choices.get(FINALIZE);
                if (finalizer != null && finalizer.stack == 0) {
                    choices.remove(FINALIZE);
                    refuse(owner, "finalize", "it is empty, and the JVM would begin to call it");
                }
                if (isSecurityManager && !choices.isEmpty()) {
                    choices.clear();
                    refuse(owner, null, "the JVM asks a security manager before the added code may run");
                }
            }

            @Override
            public MethodVisitor visitMethod(int access, String name, String descriptor, String generic, String[] thrown) {
                isSecurityManager |= name.equals("checkPackageAccess") && !owner.startsWith("java/");
                // A bridge only calls the method of the same name, so each call would count twice.
                if ((access & Opcodes.ACC_BRIDGE) != 0) return null;
                int answer = choose(owner, name, descriptor, (access & (Opcodes.ACC_ABSTRACT | Opcodes.ACC_NATIVE)) == 0);
                if (answer == 0) return null;
                Choice choice = new Choice();
                choice.name = answer & (TRACED - 1);
                choice.isCounted = (answer & COUNTED) != 0;
                choice.isTraced = (answer & TRACED) != 0;
                choices.put(name + descriptor, choice);
                return measure(owner, name, choice);
            }
        }, ClassReader.SKIP_FRAMES);
        return choices;
    }

    private static MethodVisitor measure(final String owner, final String name, final Choice choice) {
        return new MethodVisitor(Opcodes.ASM9) {
            @Override
            public AnnotationVisitor visitAnnotation(String descriptor, boolean visible) {
                if (descriptor.endsWith("IntrinsicCandidate;")) noteIntrinsic(owner, name);
                return null;
            }

            @Override
            public void visitLineNumber(int line, Label start) {
                if (choice.firstLine == 0) choice.firstLine = line;
            }

            @Override
            public void visitMaxs(int stack, int locals) {
                choice.stack = stack;
                choice.locals = locals;
            }
        };
    }

    /** A method that would grow too large is left alone; the others are still rewritten. */
    private static byte[] rewriteWhatFits(ClassReader reader, Map<String, Choice> choices, Parameters parameters) {
        while (!choices.isEmpty() || !parameters.isEmpty()) {
            try {
                return rewriteAll(reader, choices, parameters);
            } catch (MethodTooLargeException e) {
                if (choices.remove(e.getMethodName() + e.getDescriptor()) == null) throw e;
                refuse(reader.getClassName(), e.getMethodName(), e.getCodeSize() > 0xffff
                        ? "it would pass the JVM's limit of 64 KB" : "it would be too large for the JVM to compile");
            }
        }
        return null;
    }

    private static byte[] rewriteAll(final ClassReader reader, final Map<String, Choice> choices, final Parameters parameters) {
        ClassWriter writer = new ClassWriter(reader, 0);
        reader.accept(new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String descriptor, String generic, String[] thrown) {
                MethodVisitor next = parameters.restore(name + descriptor, super.visitMethod(access, name, descriptor, generic, thrown));
                Choice choice = choices.get(name + descriptor);
                return choice == null ? next : new MethodRewriter(next, reader, name, descriptor, choice);
            }
        }, ClassReader.EXPAND_FRAMES);
        return writer.toByteArray();
    }
}
