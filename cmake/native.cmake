# The native programs: a command for debuggers and profilers, and the unit tests.

add_link_options(-fuse-ld=lld ${sanitizer_flags} -L${TOMNN_TOOLS}/lib -Wl,-rpath,${TOMNN_TOOLS}/lib)

file(GLOB command_sources CONFIGURE_DEPENDS native/api/main.cpp)
if(command_sources)
  add_executable(tomnn-native ${command_sources})
  target_compile_options(tomnn-native PRIVATE ${with_std_headers})
  target_link_libraries(tomnn-native PRIVATE core kernels z)
endif()

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/native/*.cpp)
if(test_sources)
  precompiled_header(with_test_headers "${standard_headers};filesystem;fstream;random;gtest/gtest.h")
  add_executable(tomnn-tests ${test_sources})
  target_compile_options(tomnn-tests PRIVATE ${with_test_headers})
  target_compile_definitions(tomnn-tests PRIVATE TOMNN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  compile_by_part(tomnn-tests)
  target_include_directories(tomnn-tests PRIVATE tests/native)
  target_link_libraries(tomnn-tests PRIVATE core kernels z gtest_main gtest pthread)
endif()

# The fuzz targets. The unit tests replay stored inputs through them, so that CI needs no build for the fuzzer.
add_library(fuzz_targets OBJECT tests/fuzz/bundle.cpp tests/fuzz/targets.cpp)
target_compile_options(fuzz_targets PRIVATE ${with_std_headers})
add_dependencies(fuzz_targets generated)
target_link_libraries(tomnn-tests PRIVATE fuzz_targets)

add_executable(tomnn-fuzz EXCLUDE_FROM_ALL tests/fuzz/main.cpp tests/fuzz/mutator.cpp)
target_compile_options(tomnn-fuzz PRIVATE -O1 -fno-sanitize=all -Wno-unused-command-line-argument)
target_link_options(tomnn-fuzz PRIVATE -fsanitize=fuzzer)
target_link_libraries(tomnn-fuzz PRIVATE fuzz_targets core kernels z)
