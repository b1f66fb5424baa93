add_executable(combinations combinations.cpp)
target_link_libraries(combinations PRIVATE jointhaz_programs)

# Quick models that have every feature between them. A new feature adds a seed.
add_test(NAME combinations COMMAND combinations
  106 489 521 528 579 597 606 608 618 634 642 643 656 687 735 763 765 767 783 795 796 800 801 809 811 818 825)
