add_executable(sweep sweep.cpp)
target_link_libraries(sweep PRIVATE jointhaz_programs)
