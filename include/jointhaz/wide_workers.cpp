// The work on blocks of lanes once more, for wider vectors than the rest of jointhaz::compiled may assume.
//
// None of this object's code may run on a processor that lacks them. So compiled.cmake passes it through objcopy, with
// the options in wide_workers.objcopy:
//
// - Its symbols become local and leave their groups. Otherwise the linker could pick its copy of an inline function,
//   such as one of std::vector's, for another file. Type information stays global, so that exceptions can be caught.
// - Its static initialisers are dropped. It must need none, which .ci/lint checks: tables are built on first use.

#include "jointhaz/detail/likelihood/lane_worker.hpp"

namespace jointhaz::detail {

extern "C" constinit const worker_kind JOINTHAZ_WORKERS{lanes, lane_worker::make};

}  // namespace jointhaz::detail
