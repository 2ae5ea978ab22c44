// Writes a trace in Chrome's JSON format, which Perfetto reads too.
#pragma once

#include <ostream>

#include "runtime/tracing/trace.h"

namespace befrt {

// Names may hold any bytes. Those that are not UTF-8 become U+FFFD.
void WriteChromeTrace(const Trace& trace, std::ostream& out);

}  // namespace befrt
