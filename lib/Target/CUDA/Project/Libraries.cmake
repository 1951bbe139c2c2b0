# Finds NVIDIA's libraries, whether they came with the toolkit, from the system's packages or as
# pip wheels. Include it after find_package(CUDAToolkit).

# The folders that may hold an include/ and a lib/, in the order of preference.
function(kerf_list_prefixes result)
  cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST from_environment)
  set(prefixes ${CMAKE_PREFIX_PATH} ${from_environment})
  # NVIDIA's HPC SDK keeps cuBLASLt apart from the rest of the toolkit.
  cmake_path(GET CUDA_cublasLt_LIBRARY PARENT_PATH math_libraries)
  foreach(folder IN LISTS CUDAToolkit_INCLUDE_DIRS CUDAToolkit_BIN_DIR math_libraries)
    cmake_path(GET folder PARENT_PATH prefix)
    list(APPEND prefixes ${prefix})
  endforeach()
  list(APPEND prefixes ${CMAKE_SYSTEM_PREFIX_PATH})

  find_program(python NAMES python3 python NAMES_PER_DIR NO_CACHE)
  if(python)
    execute_process(COMMAND ${python} -c "import sys; print(*filter(None, sys.path), sep=';')"
      OUTPUT_VARIABLE package_folders OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    foreach(folder IN LISTS package_folders)
      file(GLOB wheels ${folder}/nvidia/*)
      list(APPEND prefixes ${wheels})
    endforeach()
  endif()
  list(REMOVE_DUPLICATES prefixes)
  list(REMOVE_ITEM prefixes "" ${CMAKE_IGNORE_PREFIX_PATH})
  set(${result} ${prefixes} PARENT_SCOPE)
endfunction()

# Gives the first file under `prefix` whose name matches `pattern`, or nothing.
function(kerf_file_under result prefix kind pattern)
  set(${result} "" PARENT_SCOPE)
  foreach(folder ${kind}/${CMAKE_LIBRARY_ARCHITECTURE} ${kind} ${kind}64)
    file(GLOB matches ${prefix}/${folder}/${pattern})
    foreach(match IN LISTS matches)
      if(EXISTS ${match})
        cmake_path(NORMAL_PATH match)
        set(${result} ${match} PARENT_SCOPE)
        return()
      endif()
    endforeach()
  endforeach()
endfunction()

# Gives MAJOR.MINOR from the macros of a header that start with `name`.
function(kerf_read_version result header name)
  file(READ ${header} text)
  string(REGEX MATCH "${name}_MAJOR +([0-9]+)[^#]*#define +${name}_MINOR +([0-9]+)" found "${text}")
  set(${result} "${CMAKE_MATCH_1}.${CMAKE_MATCH_2}" PARENT_SCOPE)
endfunction()

# kerf_find_library(TITLE HEADER FILE HEADERS GLOB [LIBRARY SONAME] [VERSION LEAST] [WHEEL NAME])
#
# Defines the target Kerf::TITLE from the first prefix that has both the header and the library, so
# that one version's header never meets another's library. With NAME as TITLE in capitals, NAME_ROOT
# is the only prefix if it is set, and NAME_INCLUDE_DIR and NAME_LIBRARY record the choice. A library
# with a WHEEL is required, and that wheel is the remedy.
function(kerf_find_library title)
  cmake_parse_arguments(PARSE_ARGV 1 wanted "" "HEADER;HEADERS;LIBRARY;VERSION;WHEEL" "")
  string(TOUPPER ${title} name)
  set(root "${${name}_ROOT}")
  if(NOT root)
    set(root "$ENV{${name}_ROOT}")
  endif()
  if(root)
    if(NOT IS_ABSOLUTE "${root}")
      message(FATAL_ERROR "${name}_ROOT is '${root}', but must be an absolute path.")
    endif()
    set(prefixes "${root}")
  elseif(KERF_${name}_WAS_GIVEN)
    set(prefixes ${kerf_prefixes})
  else()
    # A build may configure again in another environment, and must then keep its choice.
    set(prefixes ${KERF_${name}_PREFIX} ${kerf_prefixes})
  endif()

  foreach(prefix IN LISTS prefixes)
    kerf_file_under(header ${prefix} include ${wanted_HEADER})
    if(wanted_LIBRARY)
      kerf_file_under(library ${prefix} lib ${wanted_LIBRARY})
    endif()
    if(NOT header OR (wanted_LIBRARY AND NOT library))
      continue()
    endif()
    if(wanted_VERSION)
      kerf_read_version(version ${header} ${name})
      if(version VERSION_LESS wanted_VERSION)
        message(STATUS "Passing over ${title} ${version} in ${prefix}, which is too old")
        continue()
      endif()
      string(PREPEND version " ")
    endif()

    cmake_path(GET header PARENT_PATH folder)
    set(KERF_${name}_PREFIX ${prefix} CACHE INTERNAL "")
    set(KERF_${name}_WAS_GIVEN "${${name}_ROOT}" CACHE INTERNAL "")
    set(${name}_INCLUDE_DIR ${folder} CACHE PATH "To change this, set ${name}_ROOT" FORCE)
    if(wanted_LIBRARY)
      set(${name}_LIBRARY ${library} CACHE FILEPATH "To change this, set ${name}_ROOT" FORCE)
    endif()
    message(STATUS "Found ${title}${version}: ${prefix}")

    # The folder may also hold other versions of the other libraries, or of the toolkit's headers.
    # So the compiler sees only links to this library's own.
    string(MD5 digest ${folder})
    set(links ${CMAKE_BINARY_DIR}/headers/${title}-${digest})
    file(MAKE_DIRECTORY ${links})
    file(GLOB headers RELATIVE ${folder} ${folder}/${wanted_HEADERS})
    foreach(each IN LISTS headers)
      file(CREATE_LINK ${folder}/${each} ${links}/${each} SYMBOLIC)
    endforeach()
    add_library(Kerf::${title} INTERFACE IMPORTED)
    target_include_directories(Kerf::${title} INTERFACE ${links})
    target_link_libraries(Kerf::${title} INTERFACE ${library})
    return()
  endforeach()

  set(files include/${wanted_HEADER})
  if(wanted_LIBRARY)
    string(APPEND files " and lib/${wanted_LIBRARY}")
  endif()
  if(wanted_VERSION)
    string(APPEND title " ${wanted_VERSION} or later")
  endif()
  if(root)
    message(FATAL_ERROR "${name}_ROOT is '${root}', which does not hold ${title}. "
      "Set it to a folder with ${files}, or unset it.")
  elseif(wanted_WHEEL)
    message(FATAL_ERROR "${title} was not found. Run 'python3 -m pip install ${wanted_WHEEL}', "
      "or set ${name}_ROOT to a folder with ${files}.")
  endif()
endfunction()

# cuDNN opens NVRTC by name to compile its kernels, and NVRTC opens its built-ins likewise. A wheel's
# folder is on no search path, but a library that the program has already loaded is always found.
function(kerf_load_nvrtc_with_cudnn)
  set(major ${cuda_major})
  if(KERF_CUDNN_PREFIX MATCHES "^(.*)/nvidia/cudnn$")
    file(GLOB siblings ${CMAKE_MATCH_1}/nvidia/cu[0-9]* ${CMAKE_MATCH_1}/nvidia/cuda_nvrtc)
    # The wheel may be for another version of CUDA than the toolkit's.
    file(GLOB record ${CMAKE_MATCH_1}/nvidia_cudnn_cu*.dist-info)
    if(record MATCHES "nvidia_cudnn_cu([0-9]+)-")
      set(major ${CMAKE_MATCH_1})
    endif()
  endif()
  # A second folder with NVRTC would hold a second cuBLASLt too, and no run path could keep them apart.
  foreach(prefix IN LISTS KERF_CUBLASLT_PREFIX siblings KERF_CUDNN_PREFIX kerf_prefixes)
    kerf_file_under(nvrtc ${prefix} lib libnvrtc.so.${major})
    kerf_file_under(builtins ${prefix} lib libnvrtc-builtins.so.${major}.*)
    if(nvrtc AND builtins)
      message(STATUS "Found NVRTC for cuDNN: ${nvrtc}")
      target_link_libraries(Kerf::cuDNN INTERFACE
        -Wl,--push-state,--no-as-needed ${nvrtc} ${builtins} -Wl,--pop-state)
      return()
    endif()
  endforeach()
  if(major LESS 13)
    set(suffix -cu${major})
  endif()
  message(FATAL_ERROR "cuDNN needs NVRTC ${major} to compile its kernels, and NVRTC was not found. Run "
    "'python3 -m pip install nvidia-cuda-nvrtc${suffix}', or pass -DKERF_USE_CUDNN=OFF.")
endfunction()

kerf_list_prefixes(kerf_prefixes)
set(cuda_major ${CUDAToolkit_VERSION_MAJOR})
# From CUDA 13 on, the wheels of the toolkit's own parts have no suffix.
if(cuda_major LESS 13)
  set(kerf_wheel_suffix -cu${cuda_major})
endif()

# CUDA::toolkit would put the toolkit's folder first on the run path, ahead of a chosen library's.
add_library(Kerf::Toolkit INTERFACE IMPORTED)
target_include_directories(Kerf::Toolkit INTERFACE ${CUDAToolkit_INCLUDE_DIRS})

kerf_find_library(NCCL HEADER nccl.h HEADERS nccl* LIBRARY libnccl.so.2 VERSION 2.18
  WHEEL nvidia-nccl-cu${cuda_major})
kerf_find_library(cuBLASLt HEADER cublasLt.h HEADERS cublas* LIBRARY libcublasLt.so.${cuda_major}
  WHEEL nvidia-cublas${kerf_wheel_suffix})
kerf_find_library(NVTX HEADER nvtx3 HEADERS nvtx3 WHEEL nvidia-nvtx${kerf_wheel_suffix})

option(KERF_USE_CUDNN "Run convolutions and 16-bit attention on cuDNN if it is found" ON)
if(KERF_USE_CUDNN)
  kerf_find_library(cuDNN HEADER cudnn_version.h HEADERS cudnn* LIBRARY libcudnn.so.9 VERSION 9.16)
  if(TARGET Kerf::cuDNN)
    kerf_load_nvrtc_with_cudnn()
  else()
    message(STATUS "cuDNN 9.16 or later was not found, so attention will run on kerf's own kernels. "
      "Run 'python3 -m pip install nvidia-cudnn-cu${cuda_major}', or set CUDNN_ROOT to its folder.")
  endif()
endif()
