// Restores the macros that prologue.hpp set aside.

#ifdef JOINTHAZ_SUPPORTED
#pragma pop_macro("min")
#pragma pop_macro("max")
#pragma pop_macro("near")
#pragma pop_macro("far")
#pragma pop_macro("small")
#pragma pop_macro("interface")
#pragma pop_macro("slots")
#pragma pop_macro("signals")
#pragma pop_macro("emit")
#pragma pop_macro("forever")
#pragma pop_macro("length")
#pragma pop_macro("error")
#pragma pop_macro("warning")
#endif
