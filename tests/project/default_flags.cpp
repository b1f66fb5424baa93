// The other half of mixed_flags.cpp, when there is no compiled engine to disagree with.

#include <jointhaz/cohort.hpp>
