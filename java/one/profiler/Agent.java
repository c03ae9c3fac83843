package one.profiler;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** The jar as a Java agent: it registers the MXBean, and carries out its argument if it has one. */
public class Agent {
    private Agent() {}

    public static void premain(String command) throws IOException, JMException {
        agentmain(command);
    }

    public static synchronized void agentmain(String command) throws IOException, JMException {
        AsyncProfiler profiler = AsyncProfiler.getInstance();
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        ObjectName name = new ObjectName(AsyncProfilerMXBean.OBJECT_NAME);
        if (!server.isRegistered(name)) server.registerMBean(profiler, name);
        if (command != null && !command.isEmpty()) profiler.execute(command);
    }
}
