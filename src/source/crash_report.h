/* A JVM that crashes takes SIGTRAP and the faults over while it writes its report. Each sample or guarded
 * load would then count as a further crash, cut the report short, and could hang it. */
#pragma once
#include "jvm/hotspot.h"

/* While this is on, the handlers that libjvm installs go behind ours. Needs the peek guard. */
void crash_report_shield(const struct hotspot *vm, bool on);
