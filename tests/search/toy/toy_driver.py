from meterhound.search.start import run_search


def run(request):
    run_search(request, experiment="toy_experiment")
