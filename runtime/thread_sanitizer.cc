// Linked into programs that are built with ThreadSanitizer.

// An absl::Status counts its references inside Debian's uninstrumented library,
// so that library's own calls of memcmp and delete would look like races. This
// hides no access that befrt's code makes.
extern "C" const char* __tsan_default_suppressions() {
  return "called_from_lib:libabsl_status.so\n"
         "called_from_lib:libabsl_cord.so\n";
}
