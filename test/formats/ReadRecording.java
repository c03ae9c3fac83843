import java.nio.file.Paths;
import java.util.StringJoiner;
import jdk.jfr.consumer.RecordedClass;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordedThread;
import jdk.jfr.consumer.RecordingFile;

/** Prints a line for each event that has a stack, as the JDK's own reader sees it. */
public class ReadRecording {
    public static void main(String[] arguments) throws Exception {
        for (RecordedEvent event : RecordingFile.readAllEvents(Paths.get(arguments[0]))) {
            if (event.getStackTrace() == null) continue;
            StringJoiner line = new StringJoiner(" ");
            line.add(event.getEventType().getName()).add(event.getStartTime().toString());
            for (String name : new String[] {"sampledThread", "eventThread", "previousOwner"}) {
                RecordedThread thread = event.hasField(name) ? event.getThread(name) : null;
                if (thread != null) line.add(name + "=" + thread.getOSName());
            }
            for (String name : new String[] {"objectClass", "monitorClass", "parkedClass"}) {
                RecordedClass type = event.hasField(name) ? event.getClass(name) : null;
                if (type != null) line.add(type.getName());
            }
            for (String name : new String[] {"state", "samples", "allocationSize", "tlabSize"}) {
                if (event.hasField(name)) line.add(name + "=" + event.getValue(name));
            }
            line.add("ns=" + event.getDuration().toNanos());
            for (RecordedFrame frame : event.getStackTrace().getFrames()) {
                line.add("<" + frame.getMethod().getType().getName() + "." + frame.getMethod().getName() + ":"
                        + frame.getLineNumber() + "/" + frame.getType());
            }
            System.out.println(line + (event.getStackTrace().isTruncated() ? " truncated" : ""));
        }
    }
}
