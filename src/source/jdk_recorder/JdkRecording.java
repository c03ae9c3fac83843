package sonde.Java;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.text.ParseException;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;
import jdk.jfr.RecordingState;

/** One recording of the JDK's own recorder. Only jdk_recorder.c calls this. */
final class JdkRecording {
    private static final long LARGEST = 250L << 20;

    private final Recording recording;
    private final Path file;

    /** The events that sonde records itself, or that are not safe, are turned off, unless the settings list events by name. */
    JdkRecording(String settings, String turnedOff) throws IOException, ParseException {
        boolean isList = settings.startsWith("+");
        recording = isList ? new Recording() : new Recording(configuration(settings));
        for (String name : (isList ? settings : turnedOff).split("\\+")) {
            if (isList && !name.isEmpty()) recording.enable(name);
            else if (!name.isEmpty()) recording.disable(name);
        }
        file = Files.createTempFile("sonde", ".jfr");
        recording.setName("sonde");
        recording.setToDisk(true);
        recording.setMaxSize(LARGEST);
        recording.setDestination(file); // for an exit, which stops the recorder before it stops us
        recording.setDumpOnExit(true);
        recording.start();
    }

    private static Configuration configuration(String name) throws IOException, ParseException {
        for (Configuration known : Configuration.getConfigurations()) if (known.getName().equals(name)) return known;
        return Configuration.create(Paths.get(name));
    }

    String path() {
        return file.toString();
    }

    void save() throws IOException {
        if (recording.getState() == RecordingState.RUNNING) recording.dump(file);
    }

    void close() throws IOException {
        if (recording.getState() == RecordingState.RUNNING) recording.setDestination(null);
        recording.close();
    }
}
