#pragma once

#define SONDE_VERSION "0.1.0"

/* The async-profiler release whose interface sonde implements. Embedders choose features by it. */
#define INTERFACE_VERSION "4.5"
