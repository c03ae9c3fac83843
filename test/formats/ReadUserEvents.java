import java.nio.file.Paths;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;

/** Prints a line for each event that the application emitted, as the JDK's own reader sees it. */
public class ReadUserEvents {
    public static void main(String[] arguments) throws Exception {
        for (RecordedEvent event : RecordingFile.readAllEvents(Paths.get(arguments[0]))) {
            if (!event.getEventType().getName().equals("profiler.UserEvent")) continue;
            String data = event.getString("data");
            StringBuilder line = new StringBuilder(event.getThread().getOSName() + " "
                    + event.getString("type").replace("\u00e9", "e-acute") + " " + data.length());
            data.chars().limit(3).forEach(each -> line.append(" ").append(each));
            long age = System.currentTimeMillis() - event.getStartTime().toEpochMilli();
            System.out.println(line + (age >= 0 && age < 600000 ? "" : " at the wrong time"));
        }
    }
}
