// Begins each header that users include, and epilogue.hpp ends it. Both may be included many times, in pairs.

// <windows.h>, Qt and R define these ordinary words as macros. They are set aside until the epilogue.
#pragma push_macro("min")
#undef min
#pragma push_macro("max")
#undef max
#pragma push_macro("near")
#undef near
#pragma push_macro("far")
#undef far
#pragma push_macro("small")
#undef small
#pragma push_macro("interface")
#undef interface
#pragma push_macro("slots")
#undef slots
#pragma push_macro("signals")
#undef signals
#pragma push_macro("emit")
#undef emit
#pragma push_macro("forever")
#undef forever
#pragma push_macro("length")
#undef length
#pragma push_macro("error")
#undef error
#pragma push_macro("warning")
#undef warning

#include "jointhaz/core/requirements.hpp"
