package sonde.Java;

import java.util.Map;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Recording;
import jdk.jfr.RecordingState;

/** Only old_objects.c calls this. */
final class OldObjects {
    private OldObjects() {}

    static boolean haveStacks() {
        if (!FlightRecorder.isInitialized()) return false;
        for (Recording recording : FlightRecorder.getFlightRecorder().getRecordings()) {
            Map<String, String> settings = recording.getSettings();
            if (recording.getState() == RecordingState.RUNNING && "true".equals(settings.get("jdk.OldObjectSample#enabled"))
                    && !"false".equals(settings.get("jdk.OldObjectSample#stackTrace"))) {
                return true;
            }
        }
        return false;
    }
}
