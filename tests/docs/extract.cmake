# extract_pages(LIST PAGE...) turns the C++ blocks of each page of the manual into a test, and appends it to LIST.
#
# A page's blocks run in order, in one scope. A block that starts with #include, struct or template stands outside the
# test, and a main() there is called. `const double x = ...;  // = 0.5871` checks x to the digits shown.
function(extract_pages list)
  foreach(page IN LISTS ARGN)
    set(path ${PROJECT_SOURCE_DIR}/docs/${page}.md)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    set_property(GLOBAL APPEND PROPERTY extracted_pages ${page})
    cmake_path(GET path STEM name)
    file(READ ${path} rest)
    set(outside "")
    set(inside "")
    while(rest MATCHES "```cpp\n([^`]*)```(.*)")
      set(rest "${CMAKE_MATCH_2}")
      string(REGEX REPLACE "const double ([a-z_0-9]+) =([^;]*);  // = (-?[0-9.]+|inf)"
                           "const double \\1 =\\2; check_shown(\\1, \"\\3\");  //" code "${CMAKE_MATCH_1}")
      if(code MATCHES "^(#include|struct|template)")
        string(REPLACE "int main()" "void main_of_${name}()" renamed "${code}")
        string(APPEND outside "${renamed}")
        if(NOT renamed STREQUAL code)
          string(APPEND inside "main_of_${name}();\n")
        endif()
      else()
        string(APPEND inside "${code}")
      endif()
    endwhile()
    set(source ${CMAKE_CURRENT_BINARY_DIR}/docs/${name}.cpp)
    file(CONFIGURE OUTPUT ${source} @ONLY CONTENT
         "#include \"docs/shown.hpp\"\n@outside@\nTEST_CASE(\"the code in @name@.md\") {\nconst quiet_output quiet;\n@inside@}\n")
    list(APPEND ${list} ${source})
  endforeach()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()
