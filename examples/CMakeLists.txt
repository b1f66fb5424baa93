foreach(name worked_examples pbc coverage figures)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE jointhaz_programs)
endforeach()
add_test(NAME example_worked COMMAND worked_examples)
add_test(NAME example_pbc COMMAND pbc)
add_test(NAME example_coverage COMMAND coverage 150)

add_subdirectory(embedding)
