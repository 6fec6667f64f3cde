# What both the library and the command need of files.
add_library(syncline_files STATIC)
add_unity_sources(syncline_files io array.cpp files.cpp npy.cpp npz.cpp text.cpp)
target_link_libraries(syncline_files
  PUBLIC syncline_settings fmt::fmt
  PRIVATE syncline_host_memory PkgConfig::ZIP)

# And of working with other ranks.
add_library(syncline_ranks STATIC)
add_unity_sources(syncline_ranks ranks mpi_loader.cpp ranks.cpp)
target_link_libraries(syncline_ranks PRIVATE syncline_settings fmt::fmt ${CMAKE_DL_LIBS})
target_compile_definitions(syncline_ranks PRIVATE SYNCLINE_WITH_MPI=$<BOOL:${SYNCLINE_WITH_MPI}>)
if(SYNCLINE_WITH_MPI)
  add_library(syncline_mpi MODULE ranks/mpi_module.cpp)
  target_link_libraries(syncline_mpi PRIVATE syncline_settings MPI::MPI_CXX)
  add_dependencies(syncline_ranks syncline_mpi)
endif()

foreach(model cells_net color_net color_pairs)
  embed_file(${PROJECT_SOURCE_DIR}/models/${model}.npz ${CMAKE_CURRENT_BINARY_DIR}/${model}.inc)
endforeach()

# The library's code as objects, for the tests and tools that reach behind the public API.
add_library(syncline_objects OBJECT
  core/cuda_loader.cpp
  image/built_in.cpp
  # These instantiate large parts of Eigen, which would slow every rebuild of their modules.
  algebra/minimize.cpp
  learning/axes.cpp
  objectives/mixing.cpp
  reservoir/spectral_radius.cpp)
add_unity_sources(syncline_objects .
  algebra/algebra.cpp algebra/table.cpp algebra/triangles.cpp core/backends.cpp core/context.cpp
  core/model_file.cpp core/source.cpp ranks/split.cpp)
add_unity_sources(syncline_objects gestalt
  contour_pairs.cpp contours.cpp edges.cpp evaluation.cpp law_pairs.cpp laws.cpp loops.cpp)
add_unity_sources(syncline_objects grouping
  checkpoint.cpp dynamics.cpp entries.cpp finishing.cpp grouping.cpp label_order.cpp layers.cpp
  options.cpp oscillators.cpp partition.cpp spectrum.cpp tracking.cpp)
add_unity_sources(syncline_objects grouping/dense
  interaction.cpp local_search.cpp matrix_input.cpp regrouping.cpp symmetry.cpp thermal.cpp)
add_unity_sources(syncline_objects grouping/features
  cover.cpp interaction.cpp local_search.cpp ranking.cpp sums.cpp)
add_unity_sources(syncline_objects grouping/features
  input.cpp sample.cpp separation.cpp specimen.cpp)
add_unity_sources(syncline_objects grouping/sparse
  contraction.cpp host_graph.cpp input.cpp interaction.cpp local_search.cpp multilevel.cpp
  parts.cpp)
add_unity_sources(syncline_objects image
  cell_survey.cpp cells_cue.cpp contour_cue.cpp lost_cells.cpp ridges.cpp strokes.cpp)
add_unity_sources(syncline_objects image
  color_cue.cpp cue.cpp filters.cpp group_image.cpp image_input.cpp overlay.cpp regions.cpp)
add_unity_sources(syncline_objects image texture_cue.cpp texture_map.cpp)
add_unity_sources(syncline_objects learning
  fitting.cpp image_trainer.cpp lessons.cpp model.cpp prototypes.cpp vectors.cpp)
add_unity_sources(syncline_objects manifold data_frame.cpp psom.cpp psom_model.cpp rows.cpp som.cpp)
add_unity_sources(syncline_objects manifold
  chart.cpp demonstrations.cpp descent.cpp embeddings.cpp projection.cpp short_path.cpp smoother.cpp
  ukr.cpp ukr_fit.cpp)
add_unity_sources(syncline_objects motion
  cost_packing.cpp costs.cpp policy_search.cpp policy_space.cpp policy_update.cpp)
add_unity_sources(syncline_objects motion
  avoidance.cpp dmp.cpp fitting.cpp integrator.cpp local_regression.cpp primitive.cpp recordings.cpp
  rotations.cpp spring.cpp)
add_unity_sources(syncline_objects .
  network/layer.cpp network/layer_file.cpp network/mlp.cpp network/unet.cpp pairs/judge.cpp
  pairs/links.cpp pairs/neighbours.cpp pairs/pair_grouping.cpp pairs/pair_source.cpp)
add_unity_sources(syncline_objects objectives
  alternation.cpp descent.cpp features.cpp fitting.cpp learned_costs.cpp objectives.cpp steps.cpp
  tasks.cpp)
add_unity_sources(syncline_objects regression
  exact.cpp gaussian_process.cpp guesses.cpp inducing.cpp kernel.cpp kernel_function.cpp
  kernel_machine.cpp posterior.cpp process.cpp process_predictions.cpp tuning.cpp)
add_unity_sources(syncline_objects regression
  centres.cpp expander.cpp expansion_plan.cpp linear_regression.cpp mlp.cpp mlp_training.cpp
  perceptron.cpp precisions.cpp ridge.cpp)
add_unity_sources(syncline_objects reservoir
  associative_reservoir.cpp bpdc.cpp echo_state_network.cpp liquid.cpp recall.cpp reservoir.cpp
  sequence_classifier.cpp tuning.cpp)
add_unity_sources(syncline_objects reservoir
  chunks.cpp network.cpp plasticity.cpp readout.cpp recent_steps.cpp rls.cpp runner.cpp series.cpp
  setup.cpp sparse_rows.cpp stability.cpp training.cpp wiring.cpp wiring_file.cpp)
target_link_libraries(syncline_objects
  PUBLIC syncline_settings syncline_cpu syncline_files syncline_host_memory syncline_ranks ${CMAKE_DL_LIBS}
  PRIVATE Eigen3::Eigen)
target_include_directories(syncline_objects SYSTEM PRIVATE
  ${LBFGS_INCLUDE_DIR} ${NANOFLANN_INCLUDE_DIR} ${SPECTRA_INCLUDE_DIR})
target_compile_options(syncline_objects PRIVATE -fopenmp-simd)
precompile_headers(syncline_objects Eigen/Core)
set_property(SOURCE image/built_in.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
set_property(SOURCE core/cuda_loader.cpp PROPERTY
  COMPILE_DEFINITIONS SYNCLINE_WITH_CUDA=$<BOOL:${SYNCLINE_WITH_CUDA}>)

add_library(syncline SHARED)
add_library(syncline::syncline ALIAS syncline)
target_link_libraries(syncline PRIVATE syncline_objects)
target_include_directories(syncline PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(syncline PUBLIC cxx_std_20)
set_target_properties(syncline PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(SYNCLINE_WITH_CUDA)
  add_dependencies(syncline syncline_cuda)
endif()

if(SYNCLINE_CLI)
  add_library(syncline_io STATIC)
  add_unity_sources(syncline_io io
    cells.cpp csv_matrix.cpp image_file.cpp matrix_file.cpp matrix_market.cpp table_layout.cpp
    tiff.cpp vips.cpp)
  target_include_directories(syncline_io SYSTEM PRIVATE
    ${CSV_INCLUDE_DIR} ${VIPS_INCLUDE_DIRS} ${TIFF_INCLUDE_DIRS})
  target_link_libraries(syncline_io
    PUBLIC syncline_files
    PRIVATE syncline_host_memory ${CSV_LIBRARY})
  if(SYNCLINE_VIPS_LIBRARY)
    # Debian's libvips and libtiff load libraries under the GPL, which a wheel must not bundle.
    pkg_check_modules(STATIC_TIFF REQUIRED libtiff-4)
    list(REMOVE_ITEM STATIC_TIFF_STATIC_LIBRARIES tiff jbig)
    target_link_libraries(syncline_io PRIVATE
      ${SYNCLINE_VIPS_LIBRARY} -l:libtiff.a ${STATIC_TIFF_STATIC_LIBRARIES})
  else()
    target_link_libraries(syncline_io PRIVATE ${VIPS_LINK_LIBRARIES} ${TIFF_LIBRARIES})
  endif()

  add_library(syncline_cli_objects OBJECT)
  add_unity_sources(syncline_cli_objects cli
    group.cpp images.cpp interrupt.cpp jobs.cpp launch.cpp learn.cpp main.cpp report.cpp)
  target_link_libraries(syncline_cli_objects PRIVATE
    syncline syncline_host_memory syncline_io syncline_ranks
    CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
  # This code only parses options and schedules jobs, and compiles much faster this way.
  target_compile_options(syncline_cli_objects PRIVATE -O0)
  if(SYNCLINE_VIPS_LIBRARY)
    target_sources(syncline_cli_objects PRIVATE io/tiff_without_jbig.cpp)
  endif()

  add_executable(syncline_cli)
  target_link_libraries(syncline_cli PRIVATE syncline_cli_objects)
  set_target_properties(syncline_cli PROPERTIES OUTPUT_NAME syncline)
endif()
