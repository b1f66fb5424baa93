// As <windows.h>, Qt and R's headers define them.
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define near
#define far
#define small char
#define interface struct
#define slots
#define signals public
#define emit
#define forever for (;;)
#define length(x) Rf_length(x)
#define error Rf_error

#include <jointhaz/jointhaz.hpp>

static_assert(min(1, 2) == 1 && sizeof(small) == 1);
