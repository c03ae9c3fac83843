import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TypeInsnNode;

/** Copies the jar IN to OUT for JDK 8. Debian compiles Java 8 source into Java 11 classes. */
public class LowerToJava8 implements Opcodes {
    private static final String BUILDER = "java/lang/StringBuilder";

    private static void append(MethodNode method, Type type) {
        boolean asInt = type.getSort() == Type.BYTE || type.getSort() == Type.SHORT;
        String argument = type.getSort() >= Type.ARRAY ? "Ljava/lang/Object;" : asInt ? "I" : type.getDescriptor();
        method.visitMethodInsn(INVOKEVIRTUAL, BUILDER, "append", "(" + argument + ")L" + BUILDER + ";", false);
    }

    private static MethodNode concatenation(InvokeDynamicInsnNode call, String name) {
        MethodNode method = new MethodNode(ACC_PUBLIC | ACC_STATIC | ACC_SYNTHETIC, name, call.desc, null, null);
        method.visitTypeInsn(NEW, BUILDER);
        method.visitInsn(DUP);
        method.visitMethodInsn(INVOKESPECIAL, BUILDER, "<init>", "()V", false);
        int argument = 0, slot = 0, constant = 1;
        for (String part : ((String) call.bsmArgs[0]).split("(?=[\u0001\u0002])|(?<=[\u0001\u0002])")) {
            Type type = part.equals("\u0001") ? Type.getArgumentTypes(call.desc)[argument++] : null;
            if (type != null) {
                method.visitVarInsn(type.getOpcode(ILOAD), slot);
                slot += type.getSize();
            } else {
                method.visitLdcInsn(part.equals("\u0002") ? call.bsmArgs[constant++] : part);
            }
            append(method, type != null ? type : Type.getType(Object.class));
        }
        method.visitMethodInsn(INVOKEVIRTUAL, BUILDER, "toString", "()Ljava/lang/String;", false);
        method.visitInsn(ARETURN);
        return method;
    }

    private static void lowerCalls(ClassNode owner, InsnList code) {
        for (AbstractInsnNode step : code.toArray()) {
            if (step instanceof InvokeDynamicInsnNode && ((InvokeDynamicInsnNode) step).name.startsWith("makeConcat")) {
                MethodNode helper = concatenation((InvokeDynamicInsnNode) step, "concat$" + owner.methods.size());
                owner.methods.add(helper);
                boolean inInterface = (owner.access & ACC_INTERFACE) != 0;
                code.set(step, new MethodInsnNode(INVOKESTATIC, owner.name, helper.name, helper.desc, inInterface));
            } else if (step instanceof MethodInsnNode) {
                // In JDK 8 these return Buffer.
                MethodInsnNode call = (MethodInsnNode) step;
                if (call.owner.matches("java/nio/\\w+Buffer") && call.desc.endsWith("Buffer;")
                        && call.name.matches("flip|clear|rewind|mark|reset|position|limit")) {
                    code.insert(call, new TypeInsnNode(CHECKCAST, Type.getReturnType(call.desc).getInternalName()));
                    call.desc = call.desc.replaceAll("\\).*", ")Ljava/nio/Buffer;");
                }
            }
        }
    }

    private static byte[] lower(ClassReader reader) {
        ClassNode type = new ClassNode();
        reader.accept(type, 0);
        type.version = V1_8;
        // Classes in a nest reach each other's private members directly.
        boolean nested = type.nestHostClass != null || type.nestMembers != null;
        int kept = nested && (type.access & ACC_INTERFACE) == 0 ? ~ACC_PRIVATE : ~0;
        type.nestHostClass = null;
        type.nestMembers = null;
        for (FieldNode field : type.fields) field.access &= kept;
        for (MethodNode method : type.methods.toArray(new MethodNode[0])) {
            if (!method.name.startsWith("lambda$")) method.access &= kept;
            lowerCalls(type, method.instructions);
        }
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        type.accept(writer);
        return writer.toByteArray();
    }

    public static void main(String[] args) throws IOException {
        try (ZipFile in = new ZipFile(args[0]);
                ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(Paths.get(args[1])))) {
            for (ZipEntry entry : Collections.list(in.entries())) {
                if (entry.getName().startsWith("META-INF/services/")) {
                    out.putNextEntry(new ZipEntry(entry.getName()));
                    InputStream providers = in.getInputStream(entry);
                    for (int next; (next = providers.read()) >= 0; ) out.write(next);
                } else if (entry.getName().endsWith(".class")) {
                    out.putNextEntry(new ZipEntry(entry.getName()));
                    out.write(lower(new ClassReader(in.getInputStream(entry))));
                }
            }
        }
    }
}
