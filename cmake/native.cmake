# The native programs: a command for debuggers and profilers, and the unit tests.

add_link_options(-fuse-ld=lld ${sanitizer_flags} -L${TOMNN_TOOLS}/lib -Wl,-rpath,${TOMNN_TOOLS}/lib)

file(GLOB command_sources CONFIGURE_DEPENDS native/main.cpp)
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
  target_include_directories(tomnn-tests PRIVATE tests/native)
  target_link_libraries(tomnn-tests PRIVATE core kernels z gtest_main gtest pthread)
endif()
