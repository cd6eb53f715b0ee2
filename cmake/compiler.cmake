# Flags for each variant, and what keeps builds quick: ccache, precompiled headers and unity builds.

# Without contraction every host computes the same bits, and so writes the same bytes.
set(common_flags -std=c++20 -ffp-contract=off -Wall -Wextra -Werror -Wno-missing-field-initializers)
if(TOMNN_VARIANT STREQUAL "wasm")
  # WebAssembly lets a stray index read and write the heap, which could give a wrong model. Hardening makes it trap.
  set(variant_flags -Os -msimd128 -fwasm-exceptions -D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_FAST)
elseif(TOMNN_VARIANT STREQUAL "asan")
  set(sanitizer_flags -fsanitize=address,undefined -fno-sanitize-recover=all)
  set(variant_flags -O0 -gline-tables-only -D_GLIBCXX_ASSERTIONS ${sanitizer_flags})
elseif(TOMNN_VARIANT STREQUAL "fuzz")
  set(sanitizer_flags -fsanitize=address,undefined -fno-sanitize-recover=all)
  set(variant_flags -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS ${sanitizer_flags} -fsanitize=fuzzer-no-link
                    -fsanitize-address-use-after-return=never)
  set(uninstrumented ${PROJECT_SOURCE_DIR}/cmake/uninstrumented.txt)
  add_compile_options(-fsanitize-ignorelist=${uninstrumented} -fsanitize-coverage-ignorelist=${uninstrumented})
else()
  set(variant_flags -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fno-omit-frame-pointer)
endif()
add_compile_options(${common_flags} ${variant_flags})
include_directories(native)

# The prefix's whole include folder would shadow Emscripten's own headers.
cmake_path(GET TOMNN_TOOLS PARENT_PATH cache_dir)
set(library_headers ${TOMNN_TOOLS}/share/tomnn/include)
file(MAKE_DIRECTORY ${library_headers})
foreach(library flatbuffers gmock gtest xsimd zconf.h zlib.h)
  if(NOT EXISTS ${library_headers}/${library})
    file(CREATE_LINK ${TOMNN_TOOLS}/include/${library} ${library_headers}/${library} SYMBOLIC)
  endif()
endforeach()
include_directories(SYSTEM ${library_headers})

set(CMAKE_CXX_COMPILER_LAUNCHER
    ${TOMNN_TOOLS}/bin/ccache cache_dir=${cache_dir}/ccache base_dir=${PROJECT_SOURCE_DIR} compiler_type=clang
    hash_dir=false depend_mode=true sloppiness=pch_defines,time_macros,include_file_mtime,include_file_ctime)

set(standard_headers
    algorithm array bit cassert charconv cmath concepts cstddef cstdint cstring deque exception functional limits map
    memory numeric optional ranges set span string string_view tuple type_traits unordered_map unordered_set utility
    variant vector)

# Sets `result` to the flags that use a precompiled form of `headers`. It lies beside the toolchain, since one that
# lay in the build folder would name that folder, and ccache could not share objects between checkouts.
function(precompiled_header result headers)
  string(SHA1 key "${CMAKE_CXX_COMPILER};${common_flags};${variant_flags};${headers}")
  set(header ${TOMNN_TOOLS}/share/tomnn/${key}.hpp)
  file(LOCK ${header}.lock GUARD FUNCTION)
  if(NOT EXISTS ${header}.pch)
    list(TRANSFORM headers REPLACE ".+" "#include <\\0>\n")
    file(WRITE ${header} ${headers})
    execute_process(
      COMMAND ${CMAKE_CXX_COMPILER} ${common_flags} ${variant_flags} -isystem ${library_headers}
              -fpch-instantiate-templates -Xclang -fno-pch-timestamp -x c++-header -c ${header} -o ${header}.pch
      COMMAND_ERROR_IS_FATAL ANY)
  endif()
  set(${result} "SHELL:-Xclang -include-pch -Xclang \"${header}.pch\"" PARENT_SCOPE)
endfunction()

# Compiles each part of the target as one unit, which takes a fraction of the time. So the private names of a part's
# files must differ. A part is a folder of `native`, `native/import` or `native/mnn` with all below it, or the tests.
function(compile_by_part target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(REGEX MATCH "^(native/(import/|mnn/)?[^/]+|tests)" part ${folder})
    string(MAKE_C_IDENTIFIER ${part} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
