// The library's engine, in an object of its own, so that an edit of the interface does not compile it again.
#include <jointhaz/compiled.cpp>  // NOLINT(bugprone-suspicious-include)
